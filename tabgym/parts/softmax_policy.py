"""A policy that is learned directly, as a preference for each action (Sutton & Barto, §13.1)."""

import math

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.parts.masks import Masks
from tabgym.parts.policies import normalised
from tabgym.support.arrays import Bools, Floats


@unchecked
class SoftmaxPolicy(Compilable):
    """π(a | s) is in proportion to exp θ(s, a), over the legal actions."""

    per_state = saved_state = ("theta",)

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.theta: Floats = np.zeros((n_states, n_actions))
        self._chances = np.zeros(n_actions)

    def chances(self, masking: Masks, state: int) -> Floats:
        """π(· | S). The next call overwrites the array."""
        chances, top, total = self._chances, masking.largest(self.theta, state), 0.0
        for action in range(masking.n_actions):
            is_legal = masking.allows(state, action)
            chances[action] = math.exp(self.theta[state, action] - top) if is_legal else 0.0
            total += chances[action]
        for action in range(masking.n_actions):
            chances[action] /= total
        return chances

    def draw(self, masking: Masks, state: int, rng: np.random.Generator) -> int:
        """An action from π(· | S)."""
        chances, left, chosen = self.chances(masking, state), rng.random(), 0
        for action in range(masking.n_actions):
            if left >= 0 and chances[action] > 0:
                chosen = action
            left -= chances[action]
        return chosen

    def ascend(self, masking: Masks, state: int, action: int, step: float) -> None:
        """θ ← θ + step ∇ ln π(A | S)."""
        chances = self.chances(masking, state)
        for other in range(masking.n_actions):
            self.theta[state, other] += step * ((1.0 if other == action else 0.0) - chances[other])


def softmax(theta: Floats, legal: Bools) -> Floats:
    """The same probabilities for a whole table."""
    top = np.max(theta, axis=1, keepdims=True, where=legal, initial=-np.inf)
    return normalised(np.exp(theta - top, where=legal, out=np.zeros(theta.shape)))
