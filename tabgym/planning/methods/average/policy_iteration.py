"""Policy iteration for the average reward (Howard, 1960; Puterman, §9.2)."""

from typing import Unpack

from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem
from tabgym.planning.greedy import first_best
from tabgym.planning.methods.average.solver import AverageSolver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.policies.door import policy_table
from tabgym.support.aliases import Floats, Ints


class AveragePolicyIteration(AverageSolver):
    """Find the gain and bias of `policy`, then improve it. After a step, `v` is its bias.

    If a policy on the way has a bias too large for a float, `v` stays as it was.

    Args:
        mdp: An MDP, an environment or an id.
        policy: The action indices to start from. By default those of the highest reward.
        stopping: `tol` and `max_iterations`, as `solve` takes them.

    Attributes:
        next_policy: The improved policy, which the next step evaluates.
    """

    name = "policy-iteration"
    rule = "v ← the bias of the policy shown; next, π ← the best for gain, and then for bias"

    def __init__(
        self, mdp: Problem, *, policy: ArrayLike | None = None, **stopping: Unpack[Stopping]
    ) -> None:
        super().__init__(mdp, **stopping)
        preference = self.q if policy is None else policy_table(self.mdp, policy)
        self.policy = self.next_policy = first_best(self.mdp, preference)

    def sweep(self) -> Floats:
        """One round of evaluation and improvement."""
        self.policy = self.next_policy
        long_run = self.criterion.evaluate(self.policy)
        self.next_policy = self.criterion.improve(self.policy, long_run)
        return self.criterion.bias(long_run) if long_run.fits_floats else self.v

    def is_within_tol(self) -> bool:
        """Whether improvement found nothing new."""
        return self.criterion.has_tried(self.next_policy)

    def best_policy(self) -> Ints:
        """The last policy to be evaluated."""
        return self.policy
