"""Search again and again, until no field is found to be more than it was taken for."""

import re
import traceback
from typing import NamedTuple

from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.search.checking import Check, Mismatch, probe
from tabgym.derivation.search.graph import Graph
from tabgym.derivation.search.limits import OutOfTime, Timer
from tabgym.derivation.search.search import Search
from tabgym.derivation.search.time_limit import TimeMatters
from tabgym.derivation.state.freezing import Frozen
from tabgym.derivation.state.heap import names_tested_unseen, reads_dicts
from tabgym.derivation.state.namespaces import Field
from tabgym.derivation.state.rig import Rig
from tabgym.derivation.state.roles import DECLARED, STATE, Restart, Roles
from tabgym.derivation.state.stand_ins import Matters
from tabgym.errors import NoModelError
from tabgym.support.rng import undoing_draws


class Learned(NamedTuple):
    """A checked graph, with its states, the state that the search began in, and the roles."""

    graph: Graph
    states: list[Frozen]
    origin: Frozen
    roles: Roles


def learn(rig: Rig, timer: Timer) -> Learned:
    """Return what there is to know of an environment, or raise NoModelError."""
    told = rig.subject.records, names_tested_unseen(rig.whole), reads_dicts(rig.whole)
    try:
        return _checked_search(rig, Roles(*told), timer)
    except Mismatch as mismatch:
        # Some uses of a stand-in go unnoticed, such as `type(x) is int`, so try with none.
        try:
            return _checked_search(rig, Roles(*told, hides=False), timer)
        except NoModelError:
            raise mismatch from None


def _checked_search(rig: Rig, roles: Roles, timer: Timer) -> Learned:
    with rig.seeded():
        probe(rig, timer)
    is_timed = False
    while True:
        brancher, clocks = Brancher(roles.is_passive), roles.clocks()
        try:
            with rig.branching(brancher), roles.guarding(), undoing_draws() as moved:
                search = Search(rig, roles, brancher, timer, is_timed)
                graph = _search(search, rig, roles)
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
    if moved:
        raise NoModelError(
            "the environment draws from a global generator in a way that cannot be followed; "
            "call it as random.name(...) or np.random.name(...), or use self.np_random"
        )
    with rig.seeded():
        Check(rig, roles, graph, search.ledger.states, timer).run()
    return Learned(graph, search.ledger.states, search.origin, roles)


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
        if isinstance(error, (NoModelError, MemoryError)):
            raise
        if rig.locks_arrays and "read-only" in str(error):
            rig.locks_arrays = False
            raise Restart from None
        if field := _suspect(error, roles):
            raise Matters(field) from None
        if roles.clocks() and not search.is_timed:
            # The state may be one that no episode lasts long enough to reach.
            raise TimeMatters from None
        raise


def _suspect(error: Exception, roles: Roles) -> Field | None:
    """A field whose stand-in may have caused an error, in C code or by a made-up answer."""
    hidden = [field for field, role in roles.of.items() if role not in (STATE, DECLARED)]
    for entry in reversed(traceback.extract_tb(error.__traceback__)):
        for field in hidden:
            if re.search(rf"\.{re.escape(field.name)}\b", entry.line or ""):
                return field
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        for value in frame.f_locals.values():
            for field in hidden:
                if value is roles.unread[field]:
                    return field
    is_ours = any(word in str(error) for word in ("Unread", "Clock", "bookkeeping"))
    return hidden[0] if hidden and is_ours else None
