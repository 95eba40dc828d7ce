"""What solvers return."""

from dataclasses import dataclass, field

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.caveats import Caveats
from tabgym.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class PolicyValue(Caveats):
    """The values of a policy, with the `Caveats` of their model.

    Attributes:
        v: The value of each state. At γ = 1, a state that never stops gaining or losing is ±inf,
            and one whose total has no limit is NaN.
        q: The value of each action; -inf where it is not legal.
        start_value: The mean of `v` over the start distribution.
        gain: For the average reward, the long-run reward a step from the start distribution. `v` is
            then the bias. For other criteria it is None.
        gains: Likewise from each state.
    """

    v: Floats
    q: Floats
    start_value: float
    gain: float | None = field(default=None, kw_only=True)
    gains: Floats | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        name = "start_value" if self.gain is None else "gain"
        parts = [f"{name}={getattr(self, name):.6g}", *self.notes]
        return f"<{type(self).__name__}: {'; '.join(parts)}>"


@dataclass(frozen=True, eq=False, repr=False)
class PolicyGain(PolicyValue):
    """The average reward of a policy.

    Attributes:
        error_bound: A proven bound on the error of any gain, rounding included.
    """

    error_bound: float


@dataclass(frozen=True, eq=False, repr=False)
class Solution(PolicyValue):
    """The optimal values, and a policy that earns them.

    Attributes:
        policy: An action index for each state, or -1 where there is no action. With a horizon it
            has a row for each time step, and `v` and `q` are those of the first.
        error_bound: A proven bound on max |v − V*|, rounding included. It is inf only at
            γ = 1, where rounding blocks the proof and exact fractions cannot settle the matter.
            For the average reward it bounds the error of the gains.
        iterations: The number of sweeps or rounds of improvement.
        method: The method that produced it.
        occupancy: From linear programming, how much the policy takes each pair, (S, A).
    """

    policy: Ints
    error_bound: float
    iterations: int
    method: str
    occupancy: Floats | None = field(default=None, kw_only=True)


def start_value(mdp: MDP, v: Floats) -> float:
    """The mean of `v` over the start distribution."""
    starts = mdp.start > 0
    with np.errstate(invalid="ignore"):
        return float((mdp.start[starts] * v[starts]).sum())
