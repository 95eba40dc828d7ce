"""The priority queue of both kinds of prioritized sweeping."""

import numpy as np

from tabgym.compiler import Compilable, unchecked


@unchecked
class PriorityQueue(Compilable):
    """A binary max-heap of the keys range(size). A key pushed twice keeps its higher priority."""

    per_state = ("keys", "priorities", "places")
    saved_state = (*per_state, "length")

    def __init__(self, size: int) -> None:
        self.length = 0
        # The heap starts at place 1, so that place 0 can mean "not queued".
        self.keys = np.zeros(size + 1, np.int64)
        self.priorities = np.zeros(size + 1)
        self.places = np.zeros(size + 1, np.int64)

    def push(self, key: int, priority: float) -> None:
        """Queue a key, or raise its priority."""
        place = self.places[key]
        if place == 0:
            self.length += 1
            place = self.length
        elif priority <= self.priorities[place]:
            return
        while place > 1 and self.priorities[place >> 1] < priority:
            self._put(place, self.keys[place >> 1], self.priorities[place >> 1])
            place >>= 1
        self._put(place, key, priority)

    def pop(self) -> int:
        """Remove and return the key with the highest priority."""
        top = self.keys[1]
        key, priority = self.keys[self.length], self.priorities[self.length]
        self.length -= 1
        place = 1
        while 2 * place <= self.length:
            child = 2 * place
            if child < self.length and self.priorities[child + 1] > self.priorities[child]:
                child += 1
            if self.priorities[child] <= priority:
                break
            self._put(place, self.keys[child], self.priorities[child])
            place = child
        self._put(place, key, priority)
        self.places[top] = 0
        return int(top)

    def _put(self, place: int, key: int, priority: float) -> None:
        self.keys[place] = key
        self.priorities[place] = priority
        self.places[key] = place
