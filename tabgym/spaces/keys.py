"""Labels, and the keys of a Dict space, as plain data. They need not be strings."""

from collections import namedtuple
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class SavedMember:
    """Stands for a member of an Enum as a key, since loading a file imports nobody's code."""

    enum: str
    name: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Enum, SavedMember)) and describe_key(other) == describe_key(self)

    def __str__(self) -> str:
        return f"{self.enum}.{self.name}"

    def __hash__(self) -> int:
        return hash(self.name)  # As an Enum's members do.


class DictLabel(dict[Any, Any]):
    """A dict that labels a state or an action. It has a hash, so it must not be changed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def describe_key(key: Any) -> Any:
    """Describe a key in JSON's types. A key of any other kind is returned as it is."""
    match key:
        case np.generic():
            return describe_key(key.item())
        case str() | int() | float():
            return key
        case tuple() if fields := getattr(key, "_fields", None):
            parts = [describe_key(part) for part in key]
            return {"namedtuple": type(key).__name__, "fields": list(fields), "parts": parts}
        case Mapping():
            return {"dict": [describe_key(item) for item in key.items()]}
        case tuple():
            return [describe_key(part) for part in key]
        case frozenset():
            return {"frozenset": sorted(map(describe_key, key), key=repr)}
        case bytes():
            return {"bytes": key.hex()}
        case Enum():
            return {"enum": type(key).__name__, "name": key.name}
        case SavedMember():
            return {"enum": key.enum, "name": key.name}
    return key


def rebuild_key(description: Any) -> Any:
    """Invert `describe_key`."""
    match description:
        case list():
            return tuple(map(rebuild_key, description))
        case {"namedtuple": name, "fields": fields, "parts": parts}:
            return _named_tuple(name, tuple(fields), tuple(map(rebuild_key, parts)))
        case {"dict": items}:
            return DictLabel(map(rebuild_key, items))
        case {"frozenset": parts}:
            return frozenset(map(rebuild_key, parts))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"enum": enum, "name": name}:
            return SavedMember(enum, name)
    return description


def _named_tuple(name: str, fields: tuple[str, ...], parts: tuple[Any, ...]) -> Any:
    return _named_tuple_class(name, fields)(*parts)


@cache
def _named_tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    """A class like the one that was saved. No module holds it, so pickle needs to be told how."""
    made = namedtuple(name, fields, rename=True)  # type: ignore[misc]

    def reduce(self: Any) -> Any:
        return _named_tuple, (name, fields, tuple(self))

    return type(name, (made,), {"__slots__": (), "__reduce__": reduce})
