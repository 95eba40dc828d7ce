"""How likely each remembered step is to be replayed."""

import numpy as np

from tabgym.compiler import Compilable, unchecked


@unchecked
class Priorities(Compilable):
    """A priority for each slot of a memory, with the total and count of each pair's slots.

    `sums` is a binary tree whose leaves are the priorities. Node i is the sum of 2i and 2i + 1.
    """

    per_state = ("pair_totals", "pair_counts")
    saved_state = ("sums", *per_state)

    def __init__(self, slots: int, n_states: int, n_actions: int) -> None:
        self.first_leaf = 1 << (slots - 1).bit_length()
        self.sums = np.zeros(2 * self.first_leaf)
        self.pair_totals = np.zeros((n_states, n_actions))
        self.pair_counts = np.zeros((n_states, n_actions), np.int64)

    def set(self, slot: int, state: int, action: int, priority: float) -> None:
        """Give a priority to the step from this pair in this slot. A priority of 0 removes it."""
        node = self.first_leaf + slot
        old = self.sums[node]
        self.pair_counts[state, action] += int(priority > 0) - int(old > 0)
        self.pair_totals[state, action] += priority - old
        self.sums[node] = priority
        while node > 1:
            node >>= 1
            self.sums[node] = self.sums[2 * node] + self.sums[2 * node + 1]

    def draw(self, rng: np.random.Generator) -> int:
        """A slot, in proportion to its priority."""
        node, left_over = 1, rng.random() * self.sums[1]
        while node < self.first_leaf:
            node *= 2
            # The second test keeps rounding from leading to an empty slot.
            if left_over >= self.sums[node] and self.sums[node + 1] > 0:
                left_over -= self.sums[node]
                node += 1
        return node - self.first_leaf

    def weight(self, slot: int, state: int, action: int) -> float:
        """The importance weight that makes all the steps from one pair count alike."""
        priority = self.sums[self.first_leaf + slot]
        if not priority > 0:  # A new step has none yet.
            return 1.0
        total = max(self.pair_totals[state, action], priority)
        return float(total / (self.pair_counts[state, action] * priority))
