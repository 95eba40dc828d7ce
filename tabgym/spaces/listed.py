"""Number the few elements that can occur of a space too large to list."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tabgym.spaces.index import Index
from tabgym.support.aliases import Space


class ListedIndex(Index):
    """The index of some given elements, in order."""

    def __init__(self, space: Space, elements: Iterable[Any]) -> None:
        distinct = {hashable(element): element for element in elements}
        self.space, self.size = space, len(distinct)
        self.elements = list(distinct.values())
        self._numbers = {key: number for number, key in enumerate(distinct)}

    def encode(self, element: Any) -> int:
        if (number := self._numbers.get(hashable(element))) is None:
            raise ValueError(f"the environment never gives the observation {element!r}")
        return number

    def decode(self, index: int) -> Any:
        return self.elements[index]


def hashable(element: Any) -> Any:
    """Return a key that equal elements share, though they be arrays, lists or dicts."""
    if isinstance(element, Mapping):
        return frozenset((name, hashable(value)) for name, value in element.items())
    if isinstance(element, np.ndarray):
        return tuple(element.tolist()) if element.ndim == 1 else hashable(element.tolist())
    return tuple(map(hashable, element)) if isinstance(element, (tuple, list)) else element


def spelled_by(label: Any) -> Any:
    """Return the tuple, list or dict that a file's text spells. Any other label stays as it is."""
    if not (isinstance(label, str) and label.startswith(("(", "[", "{"))):
        return label
    # NumPy prints the types of its numbers, and no commas in its arrays.
    text = re.sub(r"(?:np\.\w+|array)\(([^()]*?)(?:, dtype=\w+)?\)", r"\1", label)
    text = text if "," in text else re.sub(r"(?<=[\d.\]])\s+(?=[-\d\[])", ",", text)
    try:
        value = ast.literal_eval(text)
        hash(hashable(value))
    except (ValueError, TypeError, SyntaxError):
        return label
    return value
