"""The return over a fixed number of steps."""

import numpy as np

from tabgym.mdp import MDP
from tabgym.support import checks
from tabgym.support.arrays import Floats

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

    def bound_after(self, v: Floats, bound_before: float) -> float:
        """Bound the error of `v`, given the bound on the values that it was swept from."""
        extremes = self.mdp.extremes
        unit = float(np.spacing(np.abs(v).max() + extremes.reward))
        return self.gamma * bound_before + unit * (extremes.outcomes + 3)
