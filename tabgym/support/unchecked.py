"""The one way to have code compiled without checks."""

from types import CodeType, FunctionType
from typing import TypeVar

T = TypeVar("T")

# By identity, as equal code objects may come from different places.
_marked: dict[int, type | CodeType] = {}


def unchecked(marked: T) -> T:
    """Promise that a function, or a class and the methods it has now, never needs a check.

    Its indices are in range and, unless constant, not negative; its integers fit 64 bits; and it
    raises only by `raise`. A program is compiled without checks if all that it uses is marked, so
    a subclass or a patched method brings them back.
    """
    members: list[object] = [marked]
    if isinstance(marked, type):
        _marked[id(marked)] = marked
        members = [member for base in marked.__mro__ for member in vars(base).values()]
    for member in members:
        inner = (getattr(member, name, None) for name in ("fget", "fset", "__func__"))
        for function in (member, *inner):
            if isinstance(function, FunctionType):
                _marked[id(function.__code__)] = function.__code__
    return marked


def is_unchecked(thing: type | CodeType) -> bool:
    """Whether a class, or a function's code, was marked `unchecked`."""
    return id(thing) in _marked
