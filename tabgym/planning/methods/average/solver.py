"""What the methods for average reward share."""

from typing import Any, Unpack

from tabgym.envs.factory import Problem
from tabgym.planning.criteria.average.criterion import AverageReward
from tabgym.planning.methods.sweeper import Stopping, Sweeper
from tabgym.planning.results.solution import Solution
from tabgym.support.aliases import Ints


class AverageSolver(Sweeper):
    """A method that looks for the policy of highest gain. `solve` runs it to the end."""

    def __init__(self, mdp: Problem, **stopping: Unpack[Stopping]) -> None:
        if stopping.get("theta") is not None:
            raise ValueError("theta does not apply to the average reward: give tol instead")
        super().__init__(mdp, 1.0, **stopping)
        self.criterion = AverageReward(self.mdp, self.tol)

    def settings(self) -> dict[str, Any]:
        return {"tol": self.tol, "max_iterations": self.max_iterations}

    def best_policy(self) -> Ints:
        """The best policy that the method has found so far."""
        raise NotImplementedError

    def solve(self) -> Solution:
        """Sweep to the end, and return the gain, the bias, a policy and the bound on the error."""
        self.run()
        return self.criterion.solution(self.best_policy(), self.iterations, self.name)
