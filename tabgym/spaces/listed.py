"""Number the few elements that can occur of a space too large to list."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from tabgym.spaces.index import Index


class ListedIndex(Index):
    """The index of some given elements, in order."""

    def __init__(self, space: spaces.Space[Any], elements: Iterable[Any]) -> None:
        distinct = {hashable(element): element for element in elements}
        self.space, self.size = space, len(distinct)
        self.elements = list(distinct.values())
        self._numbers = {key: number for number, key in enumerate(distinct)}

    def encode(self, element: Any) -> int:
        """Return the position of `element` in the list."""
        if (number := self._numbers.get(hashable(element))) is None:
            raise ValueError(f"the environment never gives the observation {element!r}")
        return number

    def decode(self, index: int) -> Any:
        """Return the element at this position."""
        return self.elements[index]


def hashable(element: Any) -> Any:
    """Return a key that equal elements share, though they be arrays, lists or dicts."""
    if isinstance(element, Mapping):
        return frozenset((name, hashable(value)) for name, value in element.items())
    if isinstance(element, np.ndarray):
        return tuple(element.ravel().tolist()) if element.ndim else element.item()
    return tuple(map(hashable, element)) if isinstance(element, (tuple, list)) else element
