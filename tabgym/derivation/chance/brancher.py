"""Hand out generators that take every branch, and explore the runs that draw from them."""

import math
import random
import sys
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from tabgym.derivation.chance.float_calls import FloatCalls
from tabgym.derivation.chance.generators import (
    BranchingGenerator,
    BranchingRandom,
    BranchingRandomState,
)
from tabgym.derivation.chance.global_sources import diverted
from tabgym.derivation.chance.loops import LoopWatcher
from tabgym.derivation.chance.paths import PathSearch
from tabgym.derivation.chance.source import DrawStream
from tabgym.derivation.chance.tree import Tree
from tabgym.errors import NoModelError

_GLOBAL_NAMES = {-1: "np.random", -2: "the random module", -3: "a new generator with no seed"}
# Whether to join paths in loops, and whether to count tries, from the quickest to the most wary.
_ATTEMPTS = ((True, False), (True, True), (False, True))


class Brancher:
    """Finds every way that the draws of a `reset` or `step` can fall.

    Args:
        max_paths: The most ways that one call may have.
    """

    def __init__(self, max_paths: int = 200_000) -> None:
        self.max_paths = max_paths
        self._search: PathSearch | None = None
        self._sources: dict[int, DrawStream] = {}
        self._watcher = LoopWatcher()
        self._float_calls = FloatCalls()

    def generator(self, stream: int) -> np.random.Generator:
        """A stand-in for a Generator. Stream 0 is the environment's `np_random`."""
        return BranchingGenerator(self._source(stream))

    def legacy(self, stream: int) -> np.random.RandomState:
        """A stand-in for a RandomState."""
        return BranchingRandomState(self._source(stream, "a RandomState"))

    def python(self, stream: int) -> random.Random:
        """A stand-in for a `random.Random`."""
        return BranchingRandom(self._source(stream, "a random.Random"))

    def global_sources(self) -> AbstractContextManager[None]:
        """While this lasts, `np.random.*` and `random.*` branch in the runs that are explored."""
        stand_ins = self.legacy(-1), self.python(-2), self.generator(-3)
        return diverted(*stand_ins, lambda: self._search is not None and not _is_importing())

    def explore(
        self,
        run: Callable[[], Any],
        snapshot: Callable[[], Hashable],
        most_leaves: float = math.inf,
    ) -> Tree:
        """Call `run` once for each way that its draws can fall.

        Args:
            run: Restores the environment's state and makes one `reset` or `step`. Some calls are
                ended early by a BaseException, which it must let through.
            snapshot: Gives a picture of the environment's present state. It is called in the
                middle of a run, at draws that are made in a loop.
            most_leaves: Stop at this many results. They can all occur, but their probabilities
                and the rest of such a tree mean nothing.

        Raises:
            NoModelError: If the draws cannot be followed exactly, or have too many ways.
        """
        for joins, count_tries in _ATTEMPTS:
            self._search = search = PathSearch(
                snapshot, self._watcher, self.max_paths, joins, count_tries
            )
            try:
                with self._float_calls:
                    tree = search.explore(run, most_leaves)
            except NoModelError:
                if search.wants_float is None or not self._float_calls.add(search.wants_float):
                    raise
                tree = self.explore(run, snapshot, most_leaves)
            finally:
                self._search = None
            if tree is not None:
                return tree
        raise NoModelError("a loop of random draws never ends")

    def paths_left(self) -> int:
        """How many more runs the exploration under way needs, at least."""
        return len(self._search.pending) if self._search else 0

    def first_line(self, stream: int) -> str | None:
        """Where the environment first drew from a stream."""
        return self._sources[stream].first_line

    def _source(self, stream: int, unreplayable_kind: str | None = None) -> DrawStream:
        name = _GLOBAL_NAMES.get(stream, unreplayable_kind)
        why_not = name and f"the environment draws from {name}"
        self._sources[stream] = DrawStream(lambda: self._search, stream, why_not)
        return self._sources[stream]


def _is_importing() -> bool:
    """Whether a run is importing a module, whose own draws are not the environment's."""
    frame: Any = sys._getframe()
    while frame and frame.f_code is not Brancher.explore.__code__:
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False
