"""What `method="auto"` does at γ = 1."""

from tabgym.planning.criteria.total.criterion import TotalReward
from tabgym.planning.methods.solver import Solver
from tabgym.support.aliases import Floats


class TopologicalPolicyIteration(Solver):
    """Solves each strongly connected component after those that it leads to, all in one step.

    Every method at γ = 1 finishes this way, and this one does nothing else. `iterations`
    counts the rounds of the component that took the most.
    """

    name = "topological"
    criterion: TotalReward

    def initial_values(self) -> Floats:
        """Zeros, which the sweep does not read."""
        return self.v

    def sweep(self) -> Floats:
        """The optimal values."""
        optimum = self.criterion.optimum(limit=self.max_iterations)
        self.iterations = optimum.rounds - 1  # `step` counts the last.
        return optimum.v

    def is_stalled(self) -> bool:
        """One sweep is all that it takes."""
        return True
