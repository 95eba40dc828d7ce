"""Where a method meets a criterion."""

from typing import Unpack

from tabgym.envs.factory import Problem
from tabgym.planning.criteria.base import Criterion
from tabgym.planning.criteria.choosing import criterion_for
from tabgym.planning.methods.sweeper import Stopping, Sweeper
from tabgym.planning.results.policy_value import value_fields
from tabgym.planning.results.solution import Solution
from tabgym.support.aliases import Floats


class Solver(Sweeper):
    """A method that finds the optimal values. `solve` runs it to the end.

    A subclass supplies `sweep`. Where to start, when to stop and how large the error may be are
    left to `criterion`.

    It takes the arguments of `Sweeper`.
    """

    def __init__(self, mdp: Problem, gamma: float = 0.99, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.criterion = self.make_criterion()
        self.mdp = self.criterion.mdp
        self.v = self.initial_values()

    def make_criterion(self) -> Criterion:
        """Return the criterion, which says what is to be maximised."""
        return criterion_for(self.gamma)(self.mdp, self.gamma, self.tol)

    def initial_values(self) -> Floats:
        """The values before the first sweep."""
        return self.criterion.initial_values()

    def is_stalled(self) -> bool:
        """Whether more sweeps would change nothing."""
        return self.change == 0

    def is_within_tol(self) -> bool:
        """Whether the criterion's stopping rule is met."""
        return self.criterion.is_met(self.estimate, stalled=self.is_stalled())

    def solve(self) -> Solution:
        """Sweep to the end, and return the values, a policy and the bound on the error."""
        self.run()
        conclude = self.criterion.answer if self.theta is None else self.criterion.answer_as_is
        v, q, policy, bound = conclude(self.estimate)
        return Solution(
            **value_fields(self.mdp, self.gamma, v, q),
            policy=policy,
            error_bound=bound,
            iterations=self.iterations,
            method=self.name,
        )
