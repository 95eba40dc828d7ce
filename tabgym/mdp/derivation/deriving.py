"""Derive an environment's model from its own code, or find that this has been done already."""

import re
import threading
import traceback
from collections import deque
from dataclasses import dataclass
from typing import Any

from tabgym.errors import NoModelError
from tabgym.mdp.derivation.chance import Brancher
from tabgym.mdp.derivation.checking import Mismatch, check, probe
from tabgym.mdp.derivation.freezing import ANY, Freezer
from tabgym.mdp.derivation.graph import Graph
from tabgym.mdp.derivation.heap import Heap
from tabgym.mdp.derivation.isolation import Refusal, isolated, users_line
from tabgym.mdp.derivation.limits import OutOfTime, Timer
from tabgym.mdp.derivation.namespaces import Field
from tabgym.mdp.derivation.rig import Rig, Subject, joined, real_streams
from tabgym.mdp.derivation.roles import STATE, Restart, Roles
from tabgym.mdp.derivation.search import Search, TimeMatters
from tabgym.mdp.derivation.stand_ins import Matters
from tabgym.mdp.derivation.tabulating import tabulate
from tabgym.mdp.model import Model
from tabgym.spaces import checked_actions, index_of


@dataclass
class Derivation:
    """A model, and what it takes to tell which of its states an environment is in.

    Attributes:
        changing: The fields that `reset` and `step` change.
        picture: All the rest of the environment, code included, and how it is used.
        n_streams: How many random generators it had.
    """

    model: Model
    graph: Graph
    roles: Roles
    changing: set[Field]
    picture: list[Any]
    n_streams: int


_RECENT: deque[Derivation] = deque(maxlen=4)
# Deriving replaces things that all threads share.
_LOCK = threading.RLock()


def derive(subject: Subject, seconds: float | None, progress: bool | None) -> Derivation:
    """Return the derivation of an environment as it now is, or raise NoModelError."""
    try:
        checked_actions(index_of(subject.layers[0].action_space).size)
    except (TypeError, ValueError) as error:
        raise NoModelError(f"its actions cannot be listed: {error}") from None
    timer = Timer(seconds, progress)
    try:
        with _LOCK, isolated(), joined(subject.layers):
            rig = Rig(subject)
            for known in _RECENT:
                if _still_holds(known, rig):
                    return known
            rig.changing = set()
            _RECENT.appendleft(_derive_afresh(rig, timer))
            return _RECENT[0]
    except Refusal as refusal:
        raise NoModelError(str(refusal)) from None
    except (NoModelError, MemoryError):
        raise
    except Exception as error:
        raise NoModelError(f"{users_line(error)} raised {error!r}") from error
    finally:
        timer.close()


def _picture(subject: Subject, changing: set[Field]) -> list[Any]:
    heap = Heap(subject.layers, changing)
    return [*heap.picture, repr(subject.options), subject.obeys_masks]


def _still_holds(known: Derivation, rig: Rig) -> bool:
    subject, graph = rig.subject, known.graph
    if known.picture[0] is not type(subject.layers[0]):
        return False
    if known.picture != _picture(subject, known.changing):
        return False
    # What changes may have been edited too, in a part that `reset` leaves alone.
    rig.changing = set(known.changing)
    with rig.seeded():
        subject.reset()
        state = Freezer(rig.heap, known.roles, rig.streams).freeze(ANY)
    starts = graph.outcomes[graph.start.first : graph.start.stop]
    return any(graph.states[graph.nodes[outcome.node].state] == state for outcome in starts)


def _derive_afresh(rig: Rig, timer: Timer) -> Derivation:
    with rig.seeded():
        probe(rig, timer)
    roles = Roles()
    try:
        graph = _checked_search(rig, roles, timer)
    except Mismatch as mismatch:
        # Some uses of a stand-in go unnoticed, such as `type(x) is int`, so try with none.
        roles = Roles(hides=False)
        try:
            graph = _checked_search(rig, roles, timer)
        except NoModelError:
            raise mismatch from None
    model = tabulate(graph, rig.subject.layers[0])
    picture, streams = _picture(rig.subject, rig.changing), real_streams(rig.heap, rig.core)
    return Derivation(model, graph, roles, rig.changing, picture, len(streams))


def _checked_search(rig: Rig, roles: Roles, timer: Timer) -> Graph:
    """Search again until no field is found to be more than it was taken for."""
    is_timed = False
    roles.reports.consider(rig.heap.picture)
    while True:
        brancher, clocks = Brancher(), roles.clocks()
        try:
            with rig.branching(brancher), roles.guarding():
                graph = _search(Search(rig, roles, brancher, timer, is_timed), rig, roles)
        except Matters as read:
            roles.promote(read.field)
            rig.changing |= roles.sealed()
            is_timed = is_timed and clocks == roles.clocks()
        except TimeMatters:
            is_timed = True
        except Restart:
            roles.noticed.clear()
        else:
            break
    with rig.seeded():
        check(rig, graph, timer)
        if unseen := rig.heap.changed():
            raise Mismatch(
                f"{min(map(str, unseen))} changed in real steps, but never in the search"
            )
    return graph


def _search(search: Search, rig: Rig, roles: Roles) -> Graph:
    """Run a search, and blame our own assumptions for an error before the environment."""
    try:
        return search.run()
    except (Matters, TimeMatters):
        if rig.absorb_changes():
            raise Restart from None
        raise
    except OutOfTime as error:
        raise OutOfTime(f"{error}{search.blame()}") from None
    except Exception as error:
        if rig.absorb_changes():
            raise Restart from None
        if roles.noticed:
            raise Matters(roles.noticed[0]) from None
        if not isinstance(error, NoModelError) and (field := _suspect(error, roles)):
            raise Matters(field) from None
        if roles.clocks() and not search.graph.is_timed and not isinstance(error, NoModelError):
            # The state may be one that no episode lasts long enough to reach.
            raise TimeMatters from None
        raise


def _suspect(error: Exception, roles: Roles) -> Field | None:
    """A field whose stand-in may have caused an error, as it can in code written in C."""
    hidden = [field for field, role in roles.of.items() if role is not STATE]
    is_ours = any(word in str(error) for word in ("Unread", "Clock", "bookkeeping"))
    if not is_ours and not isinstance(error, (TypeError, AssertionError, LookupError)):
        return None
    for entry in reversed(traceback.extract_tb(error.__traceback__)):
        for field in hidden:
            if re.search(rf"\.{re.escape(field.name)}\b", entry.line or ""):
                return field
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        for value in frame.f_locals.values():
            for field in hidden:
                if value is roles.unread[field]:
                    return field
    return hidden[0] if hidden and is_ours else None
