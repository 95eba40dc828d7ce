"""Policy iteration (Sutton & Barto, §4.3)."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.planning.bellman import TIE, first_best, one_hot, policy_table
from tabgym.planning.linear_system import Chain
from tabgym.planning.solver import Problem, Solver, Stopping
from tabgym.planning.undiscounted import Undiscounted
from tabgym.support.arrays import Floats, Ints


class PolicyIteration(Solver):
    """Evaluate `policy` exactly, then make it greedy. After a step, `v` is the value of `policy`.

    An action changes only for a strictly better one, so ties cannot make it flip for ever.

    Args:
        policy: The action indices to start from. At γ = 1, states from which that never ends are
            first pointed toward an ending.
    """

    name = "policy-iteration"

    def __init__(
        self,
        mdp: Problem,
        gamma: float = 0.99,
        *,
        policy: ArrayLike | None = None,
        **stopping: Unpack[Stopping],
    ) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.policy = first_best(self.mdp, self.q)
        if policy is not None:
            table = policy_table(self.whole_mdp, policy) * self.mdp.legal
            self.policy = np.where(table.any(axis=1), table.argmax(axis=1), self.policy)
        if self.undiscounted:
            proper = self.undiscounted.proper_policy()
            self.policy = (
                proper if policy is None else self.undiscounted.mended(self.policy, proper)
            )
        self._next = self.policy
        self._seen: set[int] = set()

    def sweep(self) -> Floats:
        self.policy = self._next
        return Chain(self.mdp, one_hot(self.mdp, self.policy)).values(self.gamma)

    def improved(self) -> Ints:
        if self.undiscounted:
            return self.undiscounted.improved(self.policy, self.v, self.q)
        better = self.best > self.v + TIE * np.abs(self.v).max()
        return np.where(better, first_best(self.mdp, self.q), self.policy)

    def has_converged(self) -> bool:
        self._seen.add(hash(self.policy.tobytes()))
        self._next = self.improved()
        stable = hash(self._next.tobytes()) in self._seen
        return stable if self.undiscounted else self.is_certified(stalled=stable)

    def final_policy(self, undiscounted: Undiscounted) -> Ints:
        return self.policy
