"""The base classes of objects whose methods run in both engines."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from tabgym.support.arrays import Array


class Compilable:
    """An object that compiled code can use as Python does.

    Its methods may read and assign number attributes, index array attributes, draw from a
    `numpy.random.Generator` attribute, and use other Compilable attributes.
    """

    # Names of the arrays whose first axis is proportional to the number of states.
    per_state: ClassVar[tuple[str, ...]] = ()
    # Names of counts and flags that compiled code never changes, so that it can build them in.
    fixed: ClassVar[tuple[str, ...]] = ()

    def parts(self) -> Iterator["Compilable"]:
        """This object and every Compilable inside it."""
        found = [self]
        for part in found:
            yield part
            for value in vars(part).values():
                if isinstance(value, Compilable) and not any(value is seen for seen in found):
                    found.append(value)

    def per_state_arrays(self) -> dict[str, Array]:
        """The arrays named by `per_state` here and in the base classes."""
        names = [name for base in type(self).__mro__ for name in vars(base).get("per_state", ())]
        return {name: getattr(self, name) for name in names}


class Buffer(Compilable):
    """Arrays that gain at most one row a step.

    Compiled code cannot grow an array: it returns when a buffer is full, and Python calls `grow`.
    """

    columns: ClassVar[tuple[str, ...]]

    def __init__(self, capacity: int = 256) -> None:
        self.length = 0
        self.capacity = capacity

    def is_full(self) -> bool:
        return self.length == self.capacity

    def grow(self) -> None:
        for name in self.columns:
            column = getattr(self, name)
            setattr(self, name, np.concatenate([column, np.zeros_like(column)]))
        self.capacity *= 2


def row_of(table: Array, index: int) -> Sequence[Any]:
    """A row for reading: in Python a list, which is faster to index; a view if compiled."""
    return table[index].tolist()  # type: ignore[no-any-return]
