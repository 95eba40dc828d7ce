"""Derive an environment's model in the worker, or find that this has been done already."""

import sys
from collections import deque
from contextlib import suppress
from functools import cached_property
from typing import Any

from tabgym.compiler.introspection.bytecode import UNKNOWN_PYTHON, is_known_python
from tabgym.derivation.search.limits import MAX_SECONDS, NotDerived, OutOfTime
from tabgym.derivation.search.tabulating import tabulate
from tabgym.derivation.state.freezing import ANY, Freezer, Frozen
from tabgym.derivation.state.heap import Heap
from tabgym.derivation.state.namespaces import Field
from tabgym.derivation.state.references import References
from tabgym.derivation.state.rig import generator_in, real_streams
from tabgym.derivation.state.subject import Subject
from tabgym.derivation.worker.forking import needs_fork
from tabgym.derivation.worker.inputs import Surroundings, are_unchanged
from tabgym.derivation.worker.jobs import Findings, Job
from tabgym.derivation.worker.packing import Parcel
from tabgym.derivation.worker.process import Worker
from tabgym.errors import NoModelError
from tabgym.spaces import checked_actions, describe, index_of
from tabgym.support.env_forms import Misshapen
from tabgym.support.rng import state_of


class Derivation:
    """A model, and what it takes to tell which of its states an environment is in.

    Attributes:
        n_streams: How many random generators the environment had.
        fetched: The user's modules that `step` imports, and that this process has not.
    """

    def __init__(self, subject: Subject, parcel: Parcel, job: Job, reply: bytes) -> None:
        self._references, self._surroundings = References(parcel.shared), job.surroundings
        found: Findings = self._references.loads(reply)
        self._found, self._modules = found, subject.modules
        self.graph, self.roles, self.fetched = found.graph, found.roles, found.fetched
        self.model = tabulate(found.graph, subject, found.hidden)
        self.model.acts_outside = found.acts_outside
        heap = Heap(subject, found.changing)
        self._classes, self._picture = list(map(type, subject.layers)), _picture(subject, heap)
        self.n_streams = len(real_streams(heap, subject.layers[-1]))
        numbers = {parcel.places.get(key): number for key, number in heap.numbers.items()}
        self._numbers = [numbers.get(place) for place in self._found.places]

    @cached_property
    def states(self) -> list[Frozen]:
        """The states of the graph."""
        return self._references.loads(self._found.states)  # type: ignore[no-any-return]

    def heap_of(self, subject: Subject) -> Heap | None:
        """An equal environment's heap, numbered as the worker's was, if it has the same slots."""
        heap = Heap(subject._replace(modules=self._modules), self._found.changing)
        return self._renumbered(heap)

    def holds_for(self, subject: Subject) -> bool:
        """Whether all that went into the model is the same for this environment, as it now is."""
        if self._classes != list(map(type, subject.layers)):
            return False
        if self._surroundings != Surroundings.here() or not self.fetched.isdisjoint(sys.modules):
            return False
        heap = Heap(subject._replace(modules=self._modules), self._found.changing)
        if self._picture != _picture(subject, heap) or not are_unchanged(self._found.inputs):
            return False
        # What changes may have been edited too, in a part that `reset` leaves alone.
        with suppress(NoModelError, TypeError):
            if self._renumbered(heap):
                streams = real_streams(heap, subject.layers[-1])
                state = Freezer(heap, self.roles, streams).freeze(ANY)
                return state == self._found.origin or state in self._state_set
        return False

    def require_independent_draws(self, subject: Subject) -> None:
        """Refuse generators of its own that are in step. The model takes them to be unrelated."""
        used = [number for number in self.graph.streams if number >= 0]
        if len(used) < 2 or not (heap := self.heap_of(subject)):
            return
        streams, names = real_streams(heap, subject.layers[-1]), dict[bytes, Field]()
        drawn = {id(streams[number]) for number in used if number < len(streams)}
        for slot in heap.generators:
            if id(generator := generator_in(slot)) in drawn:
                drawn.remove(id(generator))
                if (twin := names.setdefault(state_of(generator), slot.field)) is not slot.field:
                    raise NoModelError(
                        f"{twin} and {slot.field} have the same seed, so their draws are not "
                        "independent; give them different seeds"
                    )

    @cached_property
    def _state_set(self) -> set[Frozen]:
        return set(self.states)

    def _renumbered(self, heap: Heap) -> Heap | None:
        if [slot.field for slot in heap.slots] != self._found.slots:
            return None
        known = {ours: theirs for ours, theirs in enumerate(self._numbers) if theirs is not None}
        if max(known.values()) >= len(heap.objects):
            return None
        heap.objects = [None if x is None else heap.objects[x] for x in self._numbers]
        heap.numbers = {id(heap.objects[ours]): ours for ours in known}
        return heap


_RECENT: deque[Derivation] = deque(maxlen=4)


def derive(subject: Subject, seconds: float | None, progress: bool | None) -> Derivation:
    """Return the derivation of an environment as it now is, or raise NoModelError."""
    if not is_known_python():
        raise NoModelError(UNKNOWN_PYTHON)
    try:
        checked_actions(index_of(subject.layers[0].action_space).size)
    except (TypeError, ValueError) as error:
        raise NotDerived(f"its actions cannot be listed: {error}") from None
    seconds = MAX_SECONDS if seconds is None else min(seconds, MAX_SECONDS)
    try:
        known = next((x for x in list(_RECENT) if x.holds_for(subject)), None)
        found = known or _derive_afresh(subject, seconds, progress)
        found.require_independent_draws(subject)
    except (NoModelError, Misshapen, MemoryError):
        raise
    except Exception as error:  # Reading an object of any class may raise any error.
        raise NoModelError(f"it cannot be copied to another process: {error!r}") from error
    # What trusted code holds cannot be seen, so there is no telling that it is unchanged.
    if not (known or subject.trust):
        _RECENT.appendleft(found)
    return found


def _derive_afresh(subject: Subject, seconds: float, progress: bool | None) -> Derivation:
    heap = Heap(subject)
    is_fork = needs_fork(heap)
    worker, is_sound = Worker(is_fork=True) if is_fork else Worker.hire(), False
    try:
        while True:
            parcel = Parcel(subject, heap)
            own = heap.origins.own_modules()
            job = Job(parcel.data, parcel.sources, own, subject.trust, Surroundings.here(), seconds)
            kind, reply = worker.ask(job, progress)
            if kind != "wanted":
                break
            if set(reply) <= set(subject.modules):
                raise NoModelError(f"something in {reply[0]} cannot be copied to another process")
            subject = subject._replace(modules=(*subject.modules, *reply))
            heap = Heap(subject)
        # A library that was patched for this job would still be so for the next.
        is_patched = subject.trust or any(callable(value) for *_, value in heap.amendments)
        is_sound = not (is_fork or is_patched) and not isinstance(reply, (OutOfTime, MemoryError))
    finally:
        worker.release() if is_sound else worker.end()
    if kind == "refused":
        raise reply
    return Derivation(subject, parcel, job, reply)


def _picture(subject: Subject, heap: Heap) -> list[Any]:
    settings = subject.obeys_masks, subject.records, describe(subject.observation_space)
    return [*heap.picture, *settings]
