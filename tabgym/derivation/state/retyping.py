"""Give a built-in container a subclass for a while, which Python itself allows only of others.

Unlike a copy, it stays the one object that all its holders share. Only the worker does this.
"""

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# The class is the last word of every object's header.
_OFFSET = object.__basicsize__ - ctypes.sizeof(ctypes.c_void_p)


def subclass(base: type, **methods: Any) -> type:
    """A class with the layout and the name of `base`, whose copies are of `base` itself."""
    make = {"__new__": lambda _, *arguments, **options: base(*arguments, **options)}
    return type(base.__name__, (base,), {"__slots__": (), **make, **methods})


@contextmanager
def retyped(pairs: Iterable[tuple[Any, type]]) -> Iterator[None]:
    """Give each object its class from `subclass`."""
    changes = [(thing, type(thing), cls) for thing, cls in pairs]
    words = [ctypes.c_void_p.from_address(id(thing) + _OFFSET) for thing, _, _ in changes]
    try:
        for word, (_, _, cls) in zip(words, changes, strict=True):
            word.value = id(cls)
        yield
    finally:
        for word, (_, cls, _) in zip(words, changes, strict=True):
            word.value = id(cls)
