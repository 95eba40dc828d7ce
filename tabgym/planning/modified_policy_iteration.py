"""Modified, or truncated, policy iteration (Sutton & Barto, §4.4; Puterman & Shin, 1978)."""

from typing import Unpack

import numpy as np

from tabgym import checks
from tabgym.arrays import Floats
from tabgym.planning.solver import Problem, Solver, Stopping


class ModifiedPolicyIteration(Solver):
    """Make the policy greedy, then evaluate it with a few sweeps instead of exactly.

    Args:
        sweeps: The most evaluation sweeps in each round. With 0 this is value iteration.
    """

    name = "modified-policy-iteration"
    starts_from_below = True

    def __init__(
        self, mdp: Problem, gamma: float = 0.99, *, sweeps: int = 20, **stopping: Unpack[Stopping]
    ) -> None:
        self.sweeps = checks.integer("sweeps", sweeps, 0, 100_000)
        super().__init__(mdp, gamma, **stopping)

    def sweep(self) -> Floats:
        mdp, v = self.mdp, self.best
        pairs = np.arange(mdp.n_states) * mdp.n_actions + self.q.argmax(axis=1)
        p, r = mdp.continuing[pairs], mdp.reward.ravel()[pairs]
        # More precision than this would be wasted on a policy that is about to change.
        enough = np.ptp(v - self.v) / 100
        for _ in range(self.sweeps):
            before, v = v, r + p @ (self.gamma * v)
            if np.ptp(v - before) < enough:
                break
        return v
