"""Iterative policy evaluation (Sutton & Barto, §4.1)."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.errors import UnboundedError
from tabgym.parts.policies import normalised
from tabgym.planning.backups import Backups
from tabgym.planning.bellman import policy_table
from tabgym.planning.linear_system import Chain
from tabgym.planning.solver import Problem, Stopping, Sweeper
from tabgym.support import checks
from tabgym.support.arrays import Floats


class PolicyEvaluation(Sweeper):
    """v(s) ← Σ π(a | s) Σ p(s′, r | s, a) [r + γ v(s′)].

    Args:
        policy: Action indices or an (S, A) table. By default all legal actions are equally likely.
        in_place: Use each new value at once, instead of keeping two arrays.
    """

    name = "policy-evaluation"

    def __init__(
        self,
        mdp: Problem,
        policy: ArrayLike | None = None,
        gamma: float = 0.99,
        *,
        in_place: bool = False,
        **stopping: Unpack[Stopping],
    ) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.in_place = checks.flag("in_place", in_place)
        self.policy = (
            normalised(self.mdp.legal) if policy is None else policy_table(self.mdp, policy)
        )
        self.chain = Chain(self.mdp, self.policy)
        self.backups = Backups(self.chain.p, self.chain.r[:, None], self.gamma)
        if self.gamma == 1 and (endless := ~np.isfinite(self.chain.values(1.0))).any():
            raise UnboundedError(
                f"at gamma=1 this policy's total reward from "
                f"{self.mdp.describe_state(endless.argmax())} is unbounded, so sweeps would never "
                "settle; use gamma < 1, or the direct method"
            )
        # The error is at most the last change times the expected number of steps left.
        self.steps_left = 1 / (1 - self.gamma) if self.gamma < 1 else self.chain.longest_wait()

    def sweep(self) -> Floats:
        if self.in_place:
            return self.backups.swept(self.v, np.arange(len(self.v)))
        return np.asarray(self.chain.r + self.gamma * (self.chain.p @ self.v))

    def has_converged(self) -> bool:
        return bool(self.change * self.steps_left <= self.tol)
