"""Hand out generators that take every branch, and explore the runs that draw from them."""

import math
import random
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from tabgym.derivation.chance.float_calls import keep_noise_in
from tabgym.derivation.chance.generators import (
    BranchingGenerator,
    BranchingRandom,
    BranchingRandomState,
)
from tabgym.derivation.chance.global_sources import Exploring
from tabgym.derivation.chance.loops import LoopWatcher
from tabgym.derivation.chance.paths import PathSearch, Retrace, Walk
from tabgym.derivation.chance.source import DrawStream
from tabgym.derivation.chance.tree import Script, Tree
from tabgym.errors import NoModelError

# Whether to join paths in loops, and whether to count tries, from the quickest to the most wary.
_ATTEMPTS = ((True, False), (True, True), (False, True))


class Brancher:
    """Finds every way that the draws of a `reset` or `step` can fall.

    Args:
        is_passive: Tells whether the code now running can affect nothing.
        max_paths: The most ways that one call may have.

    Attributes:
        unseeded: The stand-in for what `np.random.default_rng()` gives.
    """

    def __init__(self, is_passive: Callable[[], bool] = bool, max_paths: int = 200_000) -> None:
        self.walk, self.max_paths = Walk(is_passive), max_paths
        self._watcher, self._retrace = LoopWatcher(), Retrace(max_paths)
        self.unseeded = self.generator(-3, "a new generator with no seed")
        self._globals = (
            self.legacy(-1, "np.random"),
            self.python(-2, "the random module"),
            self.unseeded,
        )

    def generator(self, stream: int, name: str | None = None) -> np.random.Generator:
        """A stand-in for a Generator. Stream 0 is the environment's `np_random`."""
        return BranchingGenerator(DrawStream(self.walk, stream, name))

    def legacy(self, stream: int, name: str = "a RandomState") -> np.random.RandomState:
        """A stand-in for a RandomState."""
        return BranchingRandomState(DrawStream(self.walk, stream, name))

    def python(self, stream: int, name: str = "a random.Random") -> random.Random:
        """A stand-in for a `random.Random`."""
        return BranchingRandom(DrawStream(self.walk, stream, name))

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
            search = PathSearch(snapshot, self._watcher, self.max_paths, joins, count_tries)
            self.walk.walker, Exploring.stand_ins = search, self._globals
            try:
                tree = search.explore(run, most_leaves)
            except NoModelError:
                if search.wants_float is None or not keep_noise_in(search.wants_float):
                    raise
                tree = self.explore(run, snapshot, most_leaves)
            finally:
                self.walk.walker = Exploring.stand_ins = None
            if tree is not None:
                return tree
        raise NoModelError("a loop of random draws never ends")

    def retrace(self, scripts: list[Script], run: Callable[[], Any]) -> list[Any] | None:
        """The result of `run` along each of another run's scripts, or None if its draws differ."""
        self.walk.walker, Exploring.stand_ins = self._retrace, self._globals
        try:
            return self._retrace.results(scripts, run)
        finally:
            self.walk.walker = Exploring.stand_ins = None

    def paths_left(self) -> int:
        """How many more runs the exploration under way needs, at least."""
        return len(getattr(self.walk.walker, "pending", ()))
