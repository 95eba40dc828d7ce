"""Iterative policy evaluation (Sutton & Barto, §4.1)."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.certificate import rounding_share
from tabgym.planning.criteria.choosing import criterion_for
from tabgym.planning.methods.backups import Backups
from tabgym.planning.methods.sweeper import Stopping, Sweeper
from tabgym.planning.precision import RELATIVE_TOL, TINY
from tabgym.policies.door import policy_table
from tabgym.policies.tables import normalised
from tabgym.support import checks
from tabgym.support.aliases import Floats


class PolicyEvaluation(Sweeper):
    """Finds the values of a policy by sweeps: v(s) ← Σ π(a | s) Σ p(s′, r | s, a) [r + γ v(s′)].

    Args:
        policy: Action indices or an (S, A) table. By default all legal actions are equally likely.
        in_place: Use each new value at once, instead of keeping two arrays.
        stopping: These, `mdp` and `gamma` are as for `Sweeper`.
    """

    name = "policy-evaluation"
    rule = "v(s) ← Σ π(a|s) Σ p(s′, r | s, a) [r + γ v(s′)]; arrows are greedy for v"

    def __init__(
        self,
        mdp: Problem,
        policy: ArrayLike | Mapping[Any, Any] | None = None,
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
        self.backups = Backups.of_chain(self.chain, self.gamma)
        criterion = criterion_for(self.gamma)
        self.error_per_change = criterion.error_per_change(self.chain, self.gamma)

    def sweep(self) -> Floats:
        """Update every state once."""
        if self.in_place:
            return self.backups.swept(self.v, np.arange(len(self.v)))
        return np.asarray(self.chain.r + self.gamma * (self.chain.p @ self.v))

    def is_within_tol(self) -> bool:
        """Whether the last change proves the values to be within `tol` of the policy's."""
        if self.tol is not None:
            return bool(self.change * self.error_per_change <= self.tol)
        # Each state must have settled on the scale of its own terms, or as far as floats can.
        p, r, v = self.chain.p, self.chain.r, self.v
        residual, sizes = np.abs(r + self.gamma * (p @ v) - v), np.abs(r) + p @ np.abs(v)
        share = max(RELATIVE_TOL / self.error_per_change, rounding_share(self.mdp))
        return bool(residual.max() < np.inf and (residual <= share * sizes + TINY).all())

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"policy": self.policy, "in_place": self.in_place}
