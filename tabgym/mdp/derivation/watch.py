"""A test for changes that is quick enough to make after every step."""

import copy
import functools
import operator
from typing import Any

import numpy as np


class Watch:
    """Tells quickly whether some small objects are as they were."""

    def __init__(self) -> None:
        self._reads: list[Any] = []
        self._expected: list[Any] = []
        self._containers: list[Any] = []
        self._copies: list[Any] = []

    def add(self, thing: Any, names: list[str] | None) -> None:
        """Watch an array, a container, or some names in a namespace."""
        if names is None and not isinstance(thing, np.ndarray):
            self._containers.append(thing)
            self._copies.append(copy.copy(thing))
            return
        read = functools.partial(operator.itemgetter(*names), thing) if names else thing.tobytes
        self._reads.append(read)
        self._expected.append(read())

    def is_quiet(self) -> bool:
        """Whether nothing seems to have changed."""
        try:
            now = list(map(operator.call, self._reads))
            return now == self._expected and self._containers == self._copies
        except (KeyError, ValueError):  # A name is gone, or one array has replaced another.
            return False
