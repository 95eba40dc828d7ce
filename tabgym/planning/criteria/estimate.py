"""The values that a method has reached, in the form in which a criterion judges them."""

from dataclasses import dataclass
from functools import cached_property

from tabgym.mdp import MDP
from tabgym.planning.bellman import best_values, q_from_v
from tabgym.support.aliases import Floats, Ints


@dataclass(frozen=True, eq=False)
class Estimate:
    """State values and one step of look-ahead on them, which a method and its criterion share.

    Attributes:
        policy: The policy whose exact values these are, if there is one.
    """

    mdp: MDP
    gamma: float
    v: Floats
    policy: Ints | None = None

    @cached_property
    def q(self) -> Floats:
        """q(s, a) = Σ p(s′, r | s, a) [r + γ v(s′)]."""
        return q_from_v(self.mdp, self.v, self.gamma)

    @cached_property
    def best(self) -> Floats:
        """max q(s, ·)."""
        return best_values(self.mdp, self.q)
