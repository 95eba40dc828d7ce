"""The steps that Monte Carlo and n-step methods remember."""

import numpy as np

from tabgym.compiler import Buffer, Compilable, unchecked

# A longer episode is learned from in pieces, bootstrapping between them, to bound memory.
MAX_STEPS = 2**20


@unchecked
class Trajectory(Buffer):
    """The steps of an episode that have not been learned from yet, oldest first."""

    columns = ("states", "actions", "rewards", "returns", "weights")

    def __init__(self) -> None:
        super().__init__()
        self.states = np.zeros(self.capacity, np.int64)
        self.actions = np.zeros(self.capacity, np.int64)
        self.rewards = np.zeros(self.capacity)
        self.returns = np.zeros(self.capacity)
        self.weights = np.zeros(self.capacity)

    def append(self, state: int, action: int, reward: float) -> None:
        self.states[self.length] = state
        self.actions[self.length] = action
        self.rewards[self.length] = reward
        self.length += 1

    def discount(self, gamma: float, tail: float) -> None:
        """Fill in `returns` backwards: G ← R + γ G, starting from the value after the last step."""
        for t in range(self.length - 1, -1, -1):
            tail = self.returns[t] = self.rewards[t] + gamma * tail

    def drop_oldest(self) -> None:
        """Costs n moves, as does the n-step return that comes before it."""
        self.length -= 1
        for t in range(self.length):
            self.states[t] = self.states[t + 1]
            self.actions[t] = self.actions[t + 1]
            self.rewards[t] = self.rewards[t + 1]

    def clear(self) -> None:
        self.length = 0


@unchecked
class Samples(Compilable):
    """Counts the returns that each state or pair has been given."""

    per_state = ("counts", "last_batch")

    def __init__(self, size: int, first_visit: bool) -> None:
        self.first_visit = first_visit
        self.counts = np.zeros(size, np.int64)
        self.last_batch = np.zeros(size, np.int64)
        self.batch = 0

    def begin_episode(self) -> None:
        self.batch += 1

    def accept(self, key: int) -> bool:
        """Count this visit, unless only first visits count and it is not one."""
        if self.first_visit and self.last_batch[key] == self.batch:
            return False
        self.last_batch[key] = self.batch
        self.counts[key] += 1
        return True
