"""Expected updates of one state at a time."""

import math
from typing import Self

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.planning.chains.chain import Chain
from tabgym.support.aliases import Floats, Ints, Sparse


@unchecked
class Backups(Compilable):
    """A sparse (S * A, S) matrix of going on, and (S, A) rewards that are -inf where not legal."""

    def __init__(self, p: Sparse, reward: Floats, gamma: float) -> None:
        self.first, self.next_state = p.indptr.astype(np.uint32), p.indices.astype(np.uint32)
        self.probability, self.reward, self.gamma = p.data, reward, gamma
        self.best_pair = 0

    @classmethod
    def of(cls, mdp: MDP, gamma: float) -> Self:
        """The updates that take the best action of a model."""
        return cls(mdp.continuing, np.where(mdp.legal, mdp.reward, -np.inf), gamma)

    @classmethod
    def of_chain(cls, chain: Chain, gamma: float) -> Self:
        """The updates that evaluate a policy: those of a model with one action."""
        return cls(chain.p, chain.r[:, None], gamma)

    def backup(self, v: Floats, state: int) -> float:
        """Return max q(state, ·), and note in `best_pair` which action gave it."""
        best, n_actions = -math.inf, self.reward.shape[1]
        for action in range(n_actions):
            pair, future = state * n_actions + action, 0.0
            for entry in range(self.first[pair], self.first[pair + 1]):
                future += self.probability[entry] * v[self.next_state[entry]]
            q = self.reward[state, action] + self.gamma * future
            if q > best:
                best, self.best_pair = q, pair
        return best if best > -math.inf else 0.0

    def swept(self, v: Floats, order: Ints) -> Floats:
        """Return `v` after updating the states in `order`, each seeing the updates before it."""
        v = v.copy()
        run_kernel(_sweep, self, v, order, work=len(self.probability) + self.reward.size)
        return v


@unchecked
def _sweep(backups: Backups, v: Floats, order: Ints) -> None:
    for state in order:
        v[state] = backups.backup(v, state)
