"""The steps that experience replay remembers."""

import numpy as np

from tabgym.compiler import Buffer, unchecked


@unchecked
class Memory(Buffer):
    """The last `limit` steps. An ending is stored as a next state of -1."""

    columns = ("states", "actions", "rewards", "next_states")
    saved_state = (*columns, "stored")

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.states, self.actions = np.zeros(self.capacity, int), np.zeros(self.capacity, int)
        self.rewards, self.next_states = np.zeros(self.capacity), np.zeros(self.capacity, int)
        self.limit, self.stored = limit, 0

    def store(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> int:
        """Keep a step, in place of the oldest if need be, and return its slot."""
        slot = self.oldest() if self.is_at_limit() else self.add_row()
        self.stored += 1
        self.states[slot], self.actions[slot], self.rewards[slot] = state, action, reward
        self.next_states[slot] = -1 if terminated else next_state
        return slot

    def is_at_limit(self) -> bool:
        """Whether the next step will take the place of the oldest."""
        return self.stored >= self.limit

    def oldest(self) -> int:
        """The slot of that step."""
        return self.stored % self.limit

    def recall(self, slot: int) -> tuple[int, int, float, int, bool]:
        """A step, as it was given to `store`."""
        next_state = self.next_states[slot]
        return self.states[slot], self.actions[slot], self.rewards[slot], next_state, next_state < 0
