"""Rows for the last few observations of a space that cannot be listed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from tabgym.spaces.index import Index, outside
from tabgym.support.aliases import Space

ROWS = 4


class RecentIndex(Index):
    """A new observation takes the row that has gone unused for longest.

    Args:
        space: The observations.
        on_new: Is told of a row and the observation that is about to take it.

    Attributes:
        keys: The observation in each row, as hexadecimal text. The last row is a spare.
        order: The rows but the spare, with the latest used last.
    """

    def __init__(self, space: Space, on_new: Callable[[int, Any], None]) -> None:
        self.space, self.size, self._on_new = space, ROWS + 1, on_new
        self.keys, self.order = [""] * self.size, list(range(ROWS))
        self._length = spaces.flatdim(space)

    def encode(self, element: Any) -> int:
        """Return the element's row, giving it one if it has none."""
        row = self._row(element, self.order[0])
        self.order.remove(row)
        self.order.append(row)
        return row

    def find(self, element: Any) -> int:
        """Return the element's row, or else lend it the spare one."""
        return self._row(element, ROWS)

    def decode(self, index: int) -> Any:
        """Return the element that has this row now."""
        return spaces.unflatten(self.space, np.frombuffer(bytes.fromhex(self.keys[index])).copy())

    def _row(self, element: Any, free: int) -> int:
        point = np.asarray(spaces.flatten(self.space, element), float)
        key = point.tobytes().hex()
        if key in self.keys[:ROWS]:
            return self.keys.index(key)
        if len(point) != self._length or not np.isfinite(point).all():
            raise outside(element, self.space)
        self._on_new(free, element)
        self.keys[free] = key
        return free
