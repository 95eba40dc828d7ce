"""Fit an environment with other generators for a while, and leave it exactly as it was."""

import copy
import csv
import io
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tabgym.mdp.derivation.chance import Brancher
from tabgym.mdp.derivation.chance.global_sources import undiverted
from tabgym.mdp.derivation.heap import Heap, Slot, pickled
from tabgym.mdp.derivation.isolation import Refusal, Sink, Untouchable
from tabgym.mdp.derivation.kinds import GENERATORS, SHARED
from tabgym.mdp.derivation.namespaces import Field, put


class Subject(NamedTuple):
    """What a model is derived of.

    Attributes:
        layers: The wrappers that may change the dynamics, outermost first, then the environment.
        options: What `reset` is given.
        obeys_masks: Whether an action that `info["action_mask"]` forbids is not legal.
    """

    layers: Sequence[Any]
    options: dict[str, Any] | None
    obeys_masks: bool

    def reset(self) -> Any:
        """Begin an episode."""
        if self.options is None:
            return self.layers[0].reset()
        return self.layers[0].reset(options=copy.deepcopy(self.options))


@contextmanager
def joined(layers: Sequence[Any]) -> Iterator[None]:
    """Have each layer call the next directly, with no window."""
    edits = [(outer, "env", inner) for outer, inner in pairwise(layers)]
    if vars(layers[-1]).get("render_mode") == "human":
        edits.append((layers[-1], "render_mode", None))
    originals = [(layer, name, vars(layer)[name]) for layer, name, _ in edits]
    try:
        for layer, name, value in edits:
            vars(layer)[name] = value
        yield
    finally:
        for layer, name, value in originals:
            vars(layer)[name] = value


def real_streams(heap: Heap, core: Any) -> list[Any]:
    """The environment's generators by number. One that does not exist yet is its owner."""
    found = [getattr(core, "_np_random", None) or core]
    found += [_generator_in(slot) for slot in heap.generators]
    found += [getattr(owner, "_np_random", None) or owner for owner in heap.seeded]
    return list({id(x): x for x in found if id(x) not in SHARED}.values())


class Rig:
    """Runs the user's own objects, not copies, so that closures and globals still refer to them.

    Attributes:
        changing: The fields that `reset` or `step` has been seen to change.
        heap: All the rest.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject, self.core = subject, subject.layers[-1]
        self.changing: set[Field] = set()
        self.heap = self._whole = Heap(subject.layers)
        self.streams: list[Any] = []
        self._copies: list[tuple[Slot, Any, bytes | None]] = []

    def require_foreign_unchanged(self, most_bytes: float = math.inf) -> None:
        """Refuse if a foreign object, of those no larger than this, has changed."""
        for slot, twin, before in self._copies:
            if len(before or b"") <= most_bytes and pickled(twin) != before:
                raise Refusal(
                    f"{slot.field} holds an object of class {type(twin).__name__}, "
                    "which changes out of sight"
                )

    def absorb_changes(self) -> bool:
        """Count whatever has changed as changing from now on. Return whether anything was new."""
        found = self.heap.changed() - self.changing
        self.changing |= found
        return bool(found)

    @contextmanager
    def branching(self, brancher: Brancher) -> Iterator[None]:
        """Fit generators that take every branch."""
        makers = brancher.generator, brancher.legacy, brancher.python
        with brancher.global_sources(), self._fitted(*makers):
            yield

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Fit real generators, each seeded with its number."""
        random.seed(10_001)
        np.random.seed(10_002)  # noqa: NPY002
        with self._fitted(np.random.default_rng, np.random.RandomState, random.Random):
            yield

    @contextmanager
    def _fitted(self, *makers: Callable[[int], Any]) -> Iterator[None]:
        self.heap = Heap(self.subject.layers, self.changing)
        whole = self._whole
        reals = real_streams(self.heap, self.core) + real_streams(whole, self.core)
        fitted: dict[int, Any] = {}
        for real in reals:
            kind = next((i for i, cls in enumerate(GENERATORS) if isinstance(real, cls)), 0)
            if id(real) not in fitted:
                fitted[id(real)] = makers[kind](len(fitted))
        self.streams = list(fitted.values())
        try:
            for slot in whole.generators:
                value, real = undiverted(slot.space[slot.name]), _generator_in(slot)
                new = SHARED.get(id(real)) or fitted[id(real)]
                slot.space[slot.name] = new if value is real else getattr(new, value.__name__)
            for owner in whole.seeded:
                owner._np_random = fitted[id(getattr(owner, "_np_random", None) or owner)]
            self._copies = self._set_foreign_objects_aside()
            self.heap.remember()
            yield
            self.require_foreign_unchanged()
        finally:
            try:
                whole.undo()
            except KeyboardInterrupt:
                whole.undo()
                raise

    def _set_foreign_objects_aside(self) -> list[tuple[Slot, Any, bytes | None]]:
        copies = []
        for slot in self._whole.foreign:
            thing = slot.space[slot.name]
            if isinstance(thing, io.IOBase) and not thing.closed and not thing.readable():
                substitute: Any = Sink()
            elif type(thing).__module__ == "_csv" and hasattr(thing, "writerow"):
                substitute = csv.writer(Sink())
            elif hasattr(thing, "__next__") or pickled(thing) is None:
                substitute = Untouchable(f"{slot.field} holds a {type(thing).__name__}")
            else:
                substitute = copy.deepcopy(thing)
                copies.append((slot, substitute, pickled(substitute)))
            put(slot.space, slot.name, substitute)
        return copies


def _generator_in(slot: Slot) -> Any:
    value = undiverted(slot.space[slot.name])
    return value if isinstance(value, GENERATORS) else value.__self__
