"""Fit the worker's copy of an environment with other generators, and learn what changes in it."""

import copy
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.chance.global_sources import GlobalGenerator
from tabgym.derivation.state.heap import Heap
from tabgym.derivation.state.namespaces import Field, Slot
from tabgym.derivation.state.object_types import SHARED
from tabgym.derivation.state.references import References
from tabgym.derivation.state.subject import Subject
from tabgym.support.rng import GENERATORS


class Rig:
    """An environment under study.

    Attributes:
        changing: The fields that `reset` or `step` has been seen to change.
        heap: All that it reaches, but for what the changing fields hold.
        streams: The generators that it has been given, by number. The last is what it gets if it
            makes one with no seed.
        locks_arrays: Whether large arrays may be made read-only, to see that they are constant.
        references: Pickles values that refer to the classes and functions which were copied for it.
        outside: Gives a value that changes whenever it reads something new outside the process.
    """

    def __init__(
        self, subject: Subject, references: References, outside: Callable[[], Any]
    ) -> None:
        self.references, self.outside, self.locks_arrays = references, outside, True
        self.subject, self.core = subject, subject.layers[-1]
        self.changing: set[Field] = set()
        self.heap = self.whole = Heap(subject)
        self.whole.remember()
        self.streams: list[Any] = []
        self._left_out: set[Field] = set()

    def absorb_changes(self) -> bool:
        """Count whatever has changed as changing from now on. Return whether anything was new."""
        found = self.heap.changed() - self.changing
        self.changing |= found
        return bool(found)

    @contextmanager
    def branching(self, brancher: Brancher) -> Iterator[None]:
        """Give it generators that take every branch, and rewind it afterwards."""
        with self._fitted(brancher.generator, brancher.legacy, brancher.python):
            self.streams.append(brancher.unseeded)
            yield

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Give it real generators, each seeded with its number, and rewind it afterwards."""
        random.seed(10_001)
        np.random.seed(10_002)  # noqa: NPY002
        with self._fitted(np.random.default_rng, np.random.RandomState, random.Random):
            self.streams.append(np.random.default_rng(10_003))
            yield

    @contextmanager
    def _fitted(self, *makers: Callable[[int], Any]) -> Iterator[None]:
        if self._left_out != self.changing:
            self.heap, self._left_out = Heap(self.subject, self.changing), set(self.changing)
            # What a run has put in a cache is not in the user's process, so no state may name it.
            numbers = self.heap.numbers
            self.heap.numbers = {key: numbers[key] for key in numbers.keys() & self.whole.numbers}
        whole = self.whole
        reals = real_streams(self.heap, self.core) + real_streams(whole, self.core)
        fitted: dict[int, Any] = {}
        for real in reals:
            kind = next((i for i, cls in enumerate(GENERATORS) if isinstance(real, cls)), 0)
            if id(real) not in fitted:
                fitted[id(real)] = makers[kind](len(fitted))
        self.streams = list(fitted.values())
        for slot in whole.generators:
            value, real = slot.space[slot.name], generator_in(slot)
            new = fitted[id(real)]
            slot.space[slot.name] = new if value is real else getattr(new, value.__name__)
        for owner in whole.seeded:
            if id(real := getattr(owner, "_np_random", None) or owner) in fitted:
                owner._np_random = fitted[id(real)]
        if self.heap is whole:
            self.heap = copy.copy(whole)
        self.heap.remember()
        try:
            yield
        finally:
            whole.rewind()


def real_streams(heap: Heap, core: Any) -> list[Any]:
    """The environment's generators by number. One that does not exist yet is its owner."""
    found = [getattr(core, "_np_random", None) or core]
    found += [generator_in(slot) for slot in heap.generators]
    found += [getattr(owner, "_np_random", None) or owner for owner in heap.seeded]
    kept = {id(x): x for x in found if id(x) not in SHARED and type(x) is not GlobalGenerator}
    return list(kept.values())


def generator_in(slot: Slot) -> Any:
    """The generator that a slot holds, or whose method it holds."""
    value = slot.space[slot.name]
    return value if isinstance(value, GENERATORS) else value.__self__
