"""A policy that is learned directly, as a preference for each action (Sutton & Barto, §13.1)."""

import math

import numpy as np

from tabgym.agents.parts.masks import Masks
from tabgym.compiler import Compilable, unchecked
from tabgym.policies.tables import normalised
from tabgym.support.aliases import Bools, Floats


@unchecked
class SoftmaxPolicy(Compilable):
    """π(a | s) is in proportion to exp θ(s, a), over the legal actions."""

    per_state = saved_state = ("theta",)

    def __init__(self, n_states: int, n_actions: int) -> None:
        self.theta: Floats = np.zeros((n_states, n_actions))

    def draw(self, masking: Masks, state: int, rng: np.random.Generator) -> int:
        """An action from π(· | S)."""
        top = masking.largest(self.theta, state)
        left, chosen = rng.random() * self._total(masking, state, top), 0
        for action in range(masking.n_actions):
            weight = self._weight(masking, state, action, top)
            if left >= 0 and weight > 0:
                chosen = action
            left -= weight
        return chosen

    def ascend(self, masking: Masks, state: int, action: int, step: float) -> None:
        """θ ← θ + step ∇ ln π(A | S)."""
        top = masking.largest(self.theta, state)
        total = self._total(masking, state, top)
        for other in range(masking.n_actions):
            chance = self._weight(masking, state, other, top) / total
            self.theta[state, other] += step * ((1.0 if other == action else 0.0) - chance)

    def _weight(self, masking: Masks, state: int, action: int, top: float) -> float:
        """Subtracting the highest preference keeps the exponential from overflowing."""
        return math.exp(self.theta[state, action] - top) if masking.allows(state, action) else 0.0

    def _total(self, masking: Masks, state: int, top: float) -> float:
        total = 0.0
        for action in range(masking.n_actions):
            total += self._weight(masking, state, action, top)
        return total


def softmax(theta: Floats, legal: Bools) -> Floats:
    """The same probabilities for a whole table."""
    top = np.max(theta, axis=1, keepdims=True, where=legal, initial=-np.inf)
    return normalised(np.exp(theta - top, where=legal, out=np.zeros(theta.shape)))
