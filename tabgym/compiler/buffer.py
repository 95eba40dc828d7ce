"""Arrays that grow between steps, which compiled code cannot grow itself."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tabgym.compiler.compilable import Compilable
from tabgym.support.unchecked import unchecked


@unchecked
class Buffer(Compilable):
    """Arrays, named by `columns`, that gain at most one row a step.

    Compiled code cannot grow an array. It returns between steps when a buffer is full.
    """

    columns: ClassVar[tuple[str, ...]]
    saved_state: ClassVar[tuple[str, ...]] = ("length", "capacity")

    def __init__(self, capacity: int = 256) -> None:
        self.length = 0
        self.capacity = capacity

    def is_full(self) -> bool:
        """Whether it must grow to take another row."""
        return self.length == self.capacity

    def add_row(self) -> int:
        """Return the index of a new last row."""
        if self.length == self.capacity:
            self.grow()
        self.length += 1
        return self.length - 1

    def grow(self) -> None:
        """Double the capacity."""
        for name in self.columns:
            column = getattr(self, name)
            # The new half costs nothing until it is written to.
            longer = np.zeros((2 * len(column), *column.shape[1:]), column.dtype)
            longer[: len(column)] = column
            setattr(self, name, longer)
        self.capacity *= 2


def any_is_full(buffers: Sequence[Buffer]) -> bool:
    """Whether any of them must grow. Unlike a loop, this compiles for buffers of many classes."""
    return any(buffer.is_full() for buffer in buffers)
