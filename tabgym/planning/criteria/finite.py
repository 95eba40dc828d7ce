"""The return over a fixed number of steps."""

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.criteria.certificate import deciding_reward, rounding_share
from tabgym.planning.precision import overflow
from tabgym.support import checks
from tabgym.support.aliases import Floats

MAX_HORIZON = 1_000_000


class FiniteHorizon:
    """Stops after `horizon` sweeps, when the only error is rounding.

    Its policy depends on the time step, so it is no `Criterion`: only backward induction serves it.
    """

    def __init__(self, mdp: MDP, gamma: float, horizon: int) -> None:
        self.mdp, self.gamma = mdp, gamma
        self.horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)

    def times(self) -> range:
        """The time steps to sweep, from the last to the first."""
        return range(self.horizon - 1, -1, -1)

    def bound_after(self, v: Floats, later: Floats, later_bound: float) -> float:
        """Bound the error of `v`, given the bound on the `later` values that it was swept from."""
        size = float(max(np.abs(v).max(), np.abs(later).max()))
        if not np.isfinite(size):
            raise overflow()
        rounding = 2 * rounding_share(self.mdp) * (size + deciding_reward(self.mdp, size))
        return self.gamma * later_bound + rounding
