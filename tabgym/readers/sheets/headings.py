"""Tell from its heading what each column holds."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tabgym.support import checks
from tabgym.support.messages import Keyword, Message

Columns = Mapping[str, Any] | None

# Headings are compared in lower case, without spaces or punctuation.
USUAL_HEADINGS = {
    "state": "state s obs observation from fromstate currentstate",
    "action": "action a act decision",
    "reward": "reward r rew",
    "cost": "cost",
    "next_state": "nextstate sp s' state' s2 ns snext nexts statenext newstate nextobs obsnext "
    "nextobservation sprime to tostate",
    "probability": "probability p prob pr chance",
    "terminated": "terminated terminal isterminal isterminated",
    "truncated": "truncated timeout istruncated",
    "done": "done isdone finished ended",
    "episode": "episode ep episodeid episodeno episodenumber trajectory trajectoryid",
    "step": "step t timestep stepid stepno stepnumber",
}
_ROLES = {heading: role for role, usual in USUAL_HEADINGS.items() for heading in usual.split()}
# These may span several columns, whose cells then make a tuple.
LABELS = ("state", "action", "next_state", "episode")


class SheetKind(NamedTuple):
    """The columns of a kind of sheet. Rows without names give them in this order."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    hint: str = ""  # Ends the message about a missing column.

    @property
    def roles(self) -> tuple[str, ...]:
        """Every role. A cost may stand in for the reward."""
        return (*self.required, *self.optional, "cost")


def column_for(role: str, heading: Any = ...) -> Keyword:
    """The suggestion to name the column that has a role."""
    return Keyword("columns", {role: heading}, of="problem")


def usual_role(heading: Any) -> str | None:
    """The role that a heading names, in the singular or the plural."""
    plain = _plain(heading)
    return _ROLES.get(plain) or (_ROLES.get(plain.removesuffix("s")) if len(plain) > 3 else None)


def find_roles(headings: Sequence[Any], kind: SheetKind, columns: Columns) -> dict[str, list[int]]:
    """The positions of the columns for each role that has any. `columns` overrides the usual."""
    chosen = _by_role(columns, headings, kind)
    taken = {_plain(heading) for named in chosen.values() for heading in named}
    free = [None if _plain(heading) in taken else usual_role(heading) for heading in headings]
    positions: dict[str, list[int]] = {}
    for role in kind.roles:
        if role in chosen:
            found = [_only(_matches(name, headings), headings, role) for name in chosen[role]]
        elif role in free and not (role == "cost" and "reward" in positions):
            found = [_only([i for i, usual in enumerate(free) if usual == role], headings, role)]
        else:
            continue
        if len(set(found)) < len(found):
            raise ValueError(f"the {role} has a column twice in {_listed(chosen[role])}")
        if found:
            positions[role] = found
    _require_roles(positions, headings, kind)
    return positions


def _matches(name: Any, headings: Sequence[Any]) -> list[int]:
    found = [i for i, heading in enumerate(headings) if heading == name] or [
        i for i, heading in enumerate(headings) if _plain(heading) == _plain(name)
    ]
    if not found:
        raise ValueError(f"there is no column {name!r} among {_listed(headings)}")
    return found


def _only(found: list[int], headings: Sequence[Any], role: str) -> int:
    if len(found) > 1:
        raise ValueError(
            Message(
                f"the columns {_listed([headings[i] for i in found])} could each be the "
                f"{role}: rename one, or choose with ",
                column_for(role),
            )
        )
    return found[0]


def _require_roles(
    positions: Mapping[str, list[int]], headings: Sequence[Any], kind: SheetKind
) -> None:
    for role in kind.required:
        if role not in positions and not (role == "reward" and "cost" in positions):
            costs = Message(". If less is better, give ", column_for("cost"))
            raise ValueError(
                Message(
                    f"there is no column {role!r} among {_listed(headings)}: a {kind.name} "
                    f"needs {', '.join(kind.required)}; rename one, or give ",
                    column_for(role),
                    costs if role == "reward" else "",
                    kind.hint,
                )
            )
    before, after = ([headings[i] for i in positions[role]] for role in ("state", "next_state"))
    if len(before) != len(after):
        raise ValueError(
            f"the state is in {_listed(before)}, but the next_state is in {_listed(after)}: "
            "name as many columns for each, in the same order"
        )


def _by_role(columns: Columns, headings: Sequence[Any], kind: SheetKind) -> dict[str, list[Any]]:
    """The user's `columns`, checked, as the headings of each role."""
    if columns is not None and not isinstance(columns, Mapping):
        raise TypeError(f"columns must be like {{'state': 'condition'}}, not {columns!r}")
    chosen: dict[str, list[Any]] = {}
    present = set(map(_plain, headings))
    for role, heading in (columns or {}).items():
        # `DataFrame.rename` has it the other way round.
        is_reversed = _plain(role) in present and _plain(heading) not in present
        if is_reversed and isinstance(heading, str) and usual_role(heading):
            role, heading = heading, role
        role = checks.choice("kind of column", usual_role(role) or role, kind.roles)
        named = chosen.setdefault(role, [])
        named += [heading] if isinstance(heading, tuple) and heading in headings else each(heading)
        if len(named) > 1 and role not in LABELS:
            raise ValueError(f"the {role} is one column: choose one of {_listed(named)}")
    return chosen


def each(named: Any) -> list[Any]:
    """The headings in a value of `columns`, which is one heading, several or None."""
    if isinstance(named, Iterable) and not isinstance(named, str):
        return list(named)
    return [] if named is None else [named]


def _plain(heading: Any) -> str:
    return re.sub(r"[^\w']|_", "", re.sub("[′\u2019]", "'", str(heading).casefold()))


def _listed(headings: Sequence[Any]) -> str:
    return ", ".join(repr(heading)[:40] for heading in headings[:20])
