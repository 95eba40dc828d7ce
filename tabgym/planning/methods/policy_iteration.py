"""Policy iteration (Sutton & Barto, §4.3)."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem
from tabgym.planning.bellman import expected_values
from tabgym.planning.chains.chain import Chain
from tabgym.planning.greedy import first_best
from tabgym.planning.methods.backups import Backups
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.policies.door import policy_table
from tabgym.policies.tables import one_hot
from tabgym.support.aliases import Floats, Ints


class PolicyIteration(Solver):
    """Evaluate `policy`, then make it greedy. After a step, `v` is the value of `policy`.

    Evaluation is exact. With `theta` it is the book's: sweeps in place until Δ < θ.

    Args:
        policy: The action indices to start from. At γ = 1, states from which that never ends are
            first pointed toward an ending.
        stopping: These, `mdp` and `gamma` are as for `Sweeper`.

    Attributes:
        next_policy: The improved policy, which the next step evaluates.
        policy_stable: Whether improvement found nothing new.
    """

    name = "policy-iteration"
    rule = "v ← the value of the policy shown; next, π ← greedy(v)"

    def __init__(
        self,
        mdp: Problem,
        gamma: float = 0.99,
        *,
        policy: ArrayLike | None = None,
        **stopping: Unpack[Stopping],
    ) -> None:
        super().__init__(mdp, gamma, **stopping)
        wanted = None if policy is None else self._actions_of(policy)
        self.policy = self.next_policy = self.criterion.initial_policy(self.estimate, wanted)
        self.policy_stable = False
        self._tried: set[int] = set()

    def sweep(self) -> Floats:
        """One round of evaluation and improvement."""
        self.policy = self.next_policy
        worth = self.evaluate(self.policy)
        self.next_policy = self.criterion.improve(self.policy, worth, self.q)
        # Rounding could lead round in a circle, so any policy tried before counts as no change.
        self._tried.add(hash(self.policy.tobytes()))
        self.policy_stable = hash(self.next_policy.tobytes()) in self._tried
        return self.v

    def evaluate(self, policy: Ints) -> Floats:
        """Set `v` to the values of `policy`, and return q(s, π(s)) for other actions to beat."""
        if self.theta is None:
            self.estimate = self.criterion.evaluate(policy)
            return self.v
        table = one_hot(self.mdp, policy)
        backups = Backups.of_chain(Chain(self.mdp, table), self.gamma)
        for _ in range(self.max_iterations):
            before, self.v = self.v, backups.swept(self.v, np.arange(self.mdp.n_states))
            delta = np.abs(self.v - before).max()
            if delta < self.theta:
                return expected_values(table, self.q)
        raise self._out_of_sweeps(delta)

    def is_stalled(self) -> bool:
        """Whether the policy is stable, so that it would only be evaluated again."""
        return self.policy_stable

    def meets_book_rule(self, theta: float) -> bool:
        """Whether the policy is stable. Here `theta` only ends each evaluation."""
        return self.policy_stable

    def _actions_of(self, policy: ArrayLike) -> Ints:
        """A user's policy, with a greedy action wherever the criterion has ruled theirs out."""
        table = policy_table(self.criterion.given_mdp, policy) * self.mdp.legal
        return np.where(table.any(axis=1), table.argmax(axis=1), first_best(self.mdp, self.q))
