"""Counts of what has followed each pair: the maximum-likelihood model of a world."""

from typing import ClassVar

import numpy as np

from tabgym.compiler import Buffer, unchecked
from tabgym.support.aliases import Bools, Floats, Ints

# Stands for the next state of a step that terminated.
END = -1


@unchecked
class Successors(Buffer):
    """One row for each distinct next state that has followed a pair. A negative one is an ending.

    A pair's rows are a linked list, which runs from `newest[state, action]` through `sibling` and
    ends at row 0.

    Attributes:
        tries: N(s, a).
        count: N(s, a, s′), for each row.
    """

    columns: ClassVar[tuple[str, ...]] = ("next_state", "count", "sibling")
    per_state: ClassVar[tuple[str, ...]] = ("tries", "newest")
    saved_state: ClassVar[tuple[str, ...]] = (*columns, *per_state)

    def __init__(self, n_states: int, n_actions: int) -> None:
        super().__init__()
        self.length = 1
        self.next_state: Ints = np.zeros(self.capacity, np.int64)
        self.count: Ints = np.zeros(self.capacity, np.int64)
        self.sibling: Ints = np.zeros(self.capacity, np.int64)
        self.tries: Ints = np.zeros((n_states, n_actions), np.int64)
        self.newest: Ints = np.zeros((n_states, n_actions), np.int64)

    def count_step(self, state: int, action: int, following: int) -> int:
        """Count one step, and return its row."""
        row: int = self.newest[state, action]
        while row and self.next_state[row] != following:
            row = self.sibling[row]
        if row == 0:
            row = self.add_row()
            self.next_state[row], self.sibling[row] = following, self.newest[state, action]
            self.newest[state, action] = row
        self.count[row] += 1
        self.tries[state, action] += 1
        return row


@unchecked
class Counts(Successors):
    """The maximum-likelihood model, in which all endings are one.

    Attributes:
        mean_reward: The mean of each pair's rewards, or 0 before its first try.
        reward_squares: The sum of their squared distances from that mean. Unlike a plain sum of
            squares, it stays accurate when rewards are large and close together.
    """

    per_state: ClassVar[tuple[str, ...]] = ("mean_reward", "reward_squares")
    saved_state: ClassVar[tuple[str, ...]] = per_state

    def __init__(self, n_states: int, n_actions: int) -> None:
        super().__init__(n_states, n_actions)
        self.mean_reward: Floats = np.zeros((n_states, n_actions))
        self.reward_squares: Floats = np.zeros((n_states, n_actions))

    def record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Count one step, with its reward."""
        self.count_step(state, action, END if terminated else next_state)
        surprise = reward - self.mean_reward[state, action]
        self.mean_reward[state, action] += surprise / self.tries[state, action]
        self.reward_squares[state, action] += surprise * (reward - self.mean_reward[state, action])

    def backup(self, state: int, action: int, gamma: float, values: Floats) -> float:
        """R(s, a) + γ Σ P(s′ | s, a) values[s′] for a pair that has been tried."""
        return float(self.mean_reward[state, action] + gamma * self.expected(state, action, values))

    def has_varied(self, state: int, action: int) -> bool:
        """Whether a pair has led to more than one next state, or paid more than one reward."""
        has_branched = self.sibling[self.newest[state, action]] != 0
        return bool(has_branched or self.reward_squares[state, action] > 0)

    def expected(self, state: int, action: int, values: Floats, at_end: float = 0.0) -> float:
        """Σ P(s′ | s, a) values[s′] for a pair that has been tried. An ending is worth `at_end`."""
        row, total = self.newest[state, action], 0.0
        while row:
            following = self.next_state[row]
            total += self.count[row] * (at_end if following == END else values[following])
            row = self.sibling[row]
        return float(total / self.tries[state, action])

    def transitions(self, wanted: Bools) -> tuple[Ints, Ints, Ints]:
        """The flat pair index, next state and count of these pairs' transitions, oldest first."""
        owner = np.full(self.length, -1)
        pairs = np.flatnonzero(wanted & (self.newest > 0))
        rows = self.newest.ravel()[pairs]
        while len(rows):
            owner[rows] = pairs
            rows = self.sibling[rows]
            pairs, rows = pairs[rows > 0], rows[rows > 0]
        rows = np.flatnonzero(owner >= 0)
        return owner[rows], self.next_state[rows], self.count[rows]
