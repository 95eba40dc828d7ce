"""Truncated policy iteration (Sutton & Barto, §4.4)."""

from typing import Any, Unpack

from tabgym.envs.factory import Problem
from tabgym.planning.chains.chain import Chain
from tabgym.planning.greedy import first_best
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.policies.tables import one_hot
from tabgym.support import checks
from tabgym.support.aliases import Floats


class TruncatedPolicyIteration(Solver):
    """Make the policy greedy, then evaluate it with a few sweeps instead of exactly.

    Args:
        sweeps: The evaluation sweeps that follow each greedy one. With 0 this is value iteration.
        stopping: These, `mdp` and `gamma` are as for `Sweeper`.
    """

    name = "truncated-policy-iteration"

    def __init__(
        self, mdp: Problem, gamma: float = 0.99, *, sweeps: int = 20, **stopping: Unpack[Stopping]
    ) -> None:
        self.sweeps = checks.integer("sweeps", sweeps, 0, 100_000)
        super().__init__(mdp, gamma, **stopping)

    def sweep(self) -> Floats:
        """One greedy sweep, and then `sweeps` more under its policy."""
        policy, v = first_best(self.mdp, self.q, tie=0), self.best
        chain = Chain(self.mdp, one_hot(self.mdp, policy))
        for _ in range(self.sweeps):
            v = chain.r + self.gamma * (chain.p @ v)
        return v

    def initial_values(self) -> Floats:
        """Values that sweeps under a poor policy cannot lead astray."""
        return self.criterion.initial_values(evaluating=True)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"sweeps": self.sweeps}
