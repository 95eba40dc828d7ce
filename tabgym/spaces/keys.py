"""The keys of a Dict space as plain data. They need not be strings."""

from dataclasses import dataclass
from enum import Enum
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


def describe_key(key: Any) -> Any:
    """Describe a key in JSON's types. A key of any other kind is returned as it is."""
    match key:
        case np.generic():
            return describe_key(key.item())
        case str() | int() | float():
            return key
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
        case {"frozenset": parts}:
            return frozenset(map(rebuild_key, parts))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"enum": enum, "name": name}:
            return SavedMember(enum, name)
    return description
