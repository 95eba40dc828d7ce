"""What a method may ask of a criterion that has no horizon."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tabgym.mdp import MDP
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.estimate import Estimate
from tabgym.policies.tables import one_hot
from tabgym.support.aliases import Bools, Floats, Ints


class Answer(NamedTuple):
    """A criterion's part of a `Solution`."""

    v: Floats
    q: Floats
    policy: Ints
    error_bound: float


class Criterion(ABC):
    """A measure of policies on one model, with all that depends on which measure it is.

    Attributes:
        given_mdp: The model as the user gave it.
        mdp: The model that methods sweep. It may lack actions that no optimal policy takes.
        tol: The absolute error allowed, or None to follow the size of the values.
    """

    def __init__(self, mdp: MDP, gamma: float, tol: float | None) -> None:
        self.given_mdp = self.mdp = mdp
        self.gamma, self.tol = gamma, tol

    # Where methods start.

    @abstractmethod
    def initial_values(self, *, evaluating: bool = False) -> Floats:
        """Values from which sweeps reach V*; if `evaluating`, even sweeps under a fixed policy."""

    @abstractmethod
    def pessimistic_values(self) -> Floats:
        """Values below V* that sweeps can only raise."""

    @abstractmethod
    def optimistic_values(self) -> Floats:
        """Values above V* where such are known, and otherwise `initial_values`."""

    @abstractmethod
    def initial_policy(self, estimate: Estimate, wanted: Ints | None = None) -> Ints:
        """A policy that can be evaluated, as close as possible to `wanted` if that is given."""

    # The steps of policy iteration.

    def evaluate(self, policy: Ints) -> Estimate:
        """The exact values of a policy."""
        v = Chain(self.mdp, one_hot(self.mdp, policy)).values(self.gamma)
        return Estimate(self.mdp, self.gamma, v, policy)

    @abstractmethod
    def improve(self, policy: Ints, v: Floats, q: Floats) -> Ints:
        """Change the action of `policy`, which is worth `v`, wherever `q` shows a better one."""

    @abstractmethod
    def greedy_policy(self, v: Floats) -> Ints:
        """A policy that can be evaluated, and is greedy for `v` where it can be."""

    # When to stop, and what can then be said.

    def relevant(self, estimate: Estimate) -> Bools:
        """The states whose values are asked for."""
        return self.mdp.live

    @abstractmethod
    def is_met(self, estimate: Estimate, *, stalled: bool) -> bool:
        """The stopping rule. `stalled` says that the method can get no further."""

    @abstractmethod
    def answer(self, estimate: Estimate) -> Answer:
        """The optimal values and policy, from the estimate that `is_met` has just accepted."""

    @abstractmethod
    def answer_as_is(self, estimate: Estimate) -> Answer:
        """Any estimate unchanged, with its greedy policy and a bound on its error."""

    @staticmethod
    @abstractmethod
    def error_per_change(chain: Chain, gamma: float) -> float:
        """In sweeps that evaluate a fixed policy, the error is at most Δ times this."""
