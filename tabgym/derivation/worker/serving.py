"""The worker's life: take a job, derive its model, send that back, and wait for the next."""

import gc
import importlib
import linecache
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from tabgym.compiler.direct.calling import not_compiling
from tabgym.derivation.chance.global_sources import divert
from tabgym.derivation.search.learning import Learned, learn
from tabgym.derivation.search.limits import NotDerived, OutOfTime, Timer
from tabgym.derivation.state.namespaces import forget_classes
from tabgym.derivation.state.origins import Origins
from tabgym.derivation.state.references import References
from tabgym.derivation.state.retyping import retyped, subclass
from tabgym.derivation.state.rig import Rig
from tabgym.derivation.state.subject import with_originals
from tabgym.derivation.state.untouchable import Underivable
from tabgym.derivation.users_line import users_line
from tabgym.derivation.worker.imports import Imports, Wanted
from tabgym.derivation.worker.isolation import Isolation
from tabgym.derivation.worker.jobs import Findings, Job
from tabgym.derivation.worker.unpacking import Unpacked, unpack
from tabgym.errors import NoModelError
from tabgym.support.env_forms import Misshapen, refuse_old_step
from tabgym.support.orphans import end_with


def main(parent: int) -> None:
    """Serve the process that started this one, over what were the standard streams."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the user's program to act on.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    end_with(parent if sys.platform == "win32" else os.getppid(), _end_forks)

    def send(*message: Any) -> None:
        pickle.dump(message, writer)
        writer.flush()

    sys.dont_write_bytecode = True
    divert()
    imports = Imports(isolation := Isolation())
    # The search keeps most of what it makes, so frequent collections would find nothing.
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    while True:
        try:
            job: Job = pickle.load(reader)
        except EOFError:
            os._exit(0)
        job.surroundings.enter()
        importlib.invalidate_caches()
        linecache.clearcache()
        linecache.cache.update({x: (0, None, lines, x) for x, lines in job.sources.items()})
        isolation.begin(Origins((), job.trust))
        imports.begin(job.own_modules)
        with not_compiling():
            reply = _reply(job, isolation, imports, lambda states: send("progress", states))
        os.chdir(os.sep)  # On Windows, a process's folder cannot be removed.
        send(*reply)
        # The copies go while they are guarded, as a library's object may tidy up when it does.
        del job, reply
        imports.end()
        forget_classes()
        gc.collect()
        isolation.origins = None


def _end_forks() -> None:
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)


def _reply(
    job: Job, isolation: Isolation, imports: Imports, report: Callable[[int], None]
) -> tuple[str, Any]:
    try:
        reply: tuple[str, Any] = "derived", _derive(job, isolation, imports, report)
    except BaseException as error:
        reply = "refused", _refusal(error)
    if wanted := job.own_modules.intersection(imports.wanted):
        return "wanted", sorted(wanted)
    if Underivable.raised:
        reply = "refused", NoModelError(Underivable.raised[0])
    if reply[0] == "refused":
        reply[1].acts_outside = isolation.acts_outside()
    return reply


def _refusal(error: BaseException) -> Exception:
    """An error that the user's process can unpickle and raise."""
    try:
        refuse_old_step(error)
    except Misshapen as misshapen:
        return misshapen
    for kind in (OutOfTime, NotDerived, NoModelError, Misshapen, MemoryError):
        if isinstance(error, kind):
            return kind(str(error))
    refusal = NoModelError(f"{users_line(error)} raised {error!r}")
    refusal.add_note("".join(traceback.format_exception(error, limit=-12)))
    return refusal


def _derive(
    job: Job, isolation: Isolation, imports: Imports, report: Callable[[int], None]
) -> bytes:
    copy = unpack(job.data)
    sys.modules.update(copy.modules)
    for library, name, value in copy.amendments:
        setattr(importlib.import_module(library) if type(library) is str else library, name, value)
    subject, references = copy.subject, References(copy.shared)
    isolation.origins = Origins(with_originals(subject.layers), job.trust)
    timer = Timer(job.seconds, report)
    timer.check()
    with retyped(_in_their_order(copy)):
        while True:
            rig = Rig(subject, references, lambda: (len(isolation.inputs), len(Underivable.raised)))
            try:
                learned = learn(rig, timer)
                if not imports.wanted:
                    break
            except (Wanted, Exception):
                if not imports.wanted:
                    raise
            if imports.wanted[0] in job.own_modules:
                raise Wanted
            imports.fetch(imports.wanted.pop(0))
            imports.wanted[:] = job.own_modules.intersection(imports.wanted)
            subject = subject._replace(modules=(*copy.modules, *imports.new_modules()))
        findings = Findings(
            learned.graph,
            references.dumps(learned.states),
            learned.origin,
            learned.roles,
            rig.changing,
            [slot.field for slot in rig.heap.slots],
            [copy.places.get(id(thing), -1) for thing in rig.heap.objects],
            _hidden_fields(learned, rig),
            isolation.inputs,
            set(subject.modules) - set(copy.modules),
            isolation.acts_outside(),
        )
        return references.dumps(findings)


def _in_their_order(copy: Unpacked) -> Iterator[tuple[Any, type]]:
    """Text hashes otherwise in each process, and so a set of it has another order here."""
    for items, order in copy.orders:
        if type(items) in (set, frozenset) and list(items) != order:
            base: Any = type(items)

            def iterate(items: Any, base: Any = base, order: list[Any] = order) -> Iterator[Any]:
                is_same = len(items) == len(order) and items.issuperset(order)
                return iter(order) if is_same else base.__iter__(items)

            yield items, subclass(base, __iter__=iterate)


def _hidden_fields(learned: Learned, rig: Rig) -> list[str]:
    graph, slots = learned.graph, rig.heap.slots
    nodes = list(dict.fromkeys(graph.visited.tolist()))
    first: dict[int, Any] = {}
    hidden = set(learned.roles.clocks()) if graph.is_timed and graph.period != 1 else set()
    for state, shown in zip(*(x[nodes].tolist() for x in graph.nodes[:2]), strict=True):
        frozen = learned.states[state]
        if (leader := first.setdefault(shown, frozen)) is not frozen:
            hidden.update(x.field for x, a, b in zip(slots, leader, frozen, strict=True) if a != b)
    return sorted(map(str, hidden))
