"""The steps that Monte Carlo and n-step methods remember."""

import numpy as np

from tabgym.compiler import Buffer, Compilable, unchecked

# A longer episode is learned from in pieces, bootstrapping between them, to bound memory.
MAX_STEPS = 2**20


@unchecked
class Trajectory(Buffer):
    """The steps of an episode that have not been learned from yet, oldest first."""

    columns = saved_state = ("states", "actions", "rewards", "returns", "weights")

    def __init__(self) -> None:
        super().__init__()
        self.states = np.zeros(self.capacity, np.int64)
        self.actions = np.zeros(self.capacity, np.int64)
        self.rewards = np.zeros(self.capacity)
        self.returns = np.zeros(self.capacity)
        self.weights = np.zeros(self.capacity)

    def append(self, state: int, action: int, reward: float, weight: float | None = None) -> None:
        """Add a step. Off-policy methods give it a weight, such as its probability."""
        t = self.add_row()
        self.states[t], self.actions[t], self.rewards[t] = state, action, reward
        if weight is not None:
            self.weights[t] = weight

    def is_overlong(self) -> bool:
        """Whether it should be learned from now, without waiting for the episode to end."""
        return self.length >= MAX_STEPS

    def discount(self, gamma: float, tail: float) -> None:
        """Fill in `returns` backwards: G ← R + γ G, starting from the value after the last step."""
        for t in range(self.length - 1, -1, -1):
            tail = self.returns[t] = self.rewards[t] + gamma * tail

    def drop_oldest(self) -> None:
        """Forget the first step. It costs n moves, as does the n-step return before it."""
        self.length -= 1
        for t in range(self.length):
            self.states[t] = self.states[t + 1]
            self.actions[t] = self.actions[t + 1]
            self.rewards[t] = self.rewards[t + 1]
            self.weights[t] = self.weights[t + 1]

    def clear(self) -> None:
        """Forget every step."""
        self.length = 0


@unchecked
class Samples(Compilable):
    """Counts the returns that each pair has been given. For state values, the action is 0."""

    per_state = ("counts", "last_episode")
    saved_state = (*per_state, "episode")

    def __init__(self, n_states: int, n_actions: int = 1) -> None:
        self.counts = np.zeros((n_states, n_actions), np.int64)
        self.last_episode = np.zeros((n_states, n_actions), np.int64)
        self.episode = 0

    def begin_episode(self) -> None:
        """Start on the returns of another episode."""
        self.episode += 1

    def admit(self, state: int, action: int, first_visit: bool) -> bool:
        """Count a return and say so, unless only first visits count and this is a later one."""
        if first_visit and self.last_episode[state, action] == self.episode:
            return False
        self.last_episode[state, action] = self.episode
        self.counts[state, action] += 1
        return True
