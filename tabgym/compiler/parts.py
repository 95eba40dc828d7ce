"""The base classes of objects whose methods run in both engines."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from tabgym.support.arrays import Array
from tabgym.support.marks import unchecked


class Compilable:
    """An object that compiled code can use as Python does.

    Its methods may read and assign number attributes, index array attributes, draw from a
    `numpy.random.Generator` attribute, and use other Compilable attributes. Each class lists only
    the names that it adds to those of its bases.

    Attributes:
        per_state: The arrays whose first axis is proportional to the number of states.
        fixed: Counts and flags that compiled code never changes, so that it can build them in.
        saved_state: The attributes that change with learning, and so are saved with an agent.
    """

    per_state: ClassVar[tuple[str, ...]] = ()
    fixed: ClassVar[tuple[str, ...]] = ()
    saved_state: ClassVar[tuple[str, ...]] = ()

    def parts(self) -> Iterator["Compilable"]:
        """This object and every Compilable inside it."""
        found = [self]
        for part in found:
            yield part
            for value in vars(part).values():
                if isinstance(value, Compilable) and not any(value is seen for seen in found):
                    found.append(value)


def declared(cls: type, kind: str) -> list[str]:
    """The names that a class and its bases list under `kind`, such as "per_state"."""
    return list(dict.fromkeys(n for base in cls.__mro__[::-1] for n in vars(base).get(kind, ())))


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
            setattr(self, name, np.concatenate([column, np.zeros_like(column)]))
        self.capacity *= 2


def any_is_full(buffers: Sequence[Buffer]) -> bool:
    """Whether any of them must grow. Unlike a loop, this compiles for buffers of many classes."""
    return any(buffer.is_full() for buffer in buffers)


def is_compiled() -> bool:
    """False in Python, and true in compiled code."""
    return False


def row_of(table: Array, index: int) -> Sequence[Any]:
    """A row for reading: in Python a list, which is faster to index; a view if compiled."""
    return table[index].tolist()  # type: ignore[no-any-return]


def inverse_power(count: int, power: float) -> float:
    """count ** -power for a count of at least 1. Compiled code looks the usual ones up."""
    result: float = float(count) ** -power
    return result


def is_all_unchecked() -> bool:
    """Whether this is compiled code in which everything is marked `unchecked`."""
    return False
