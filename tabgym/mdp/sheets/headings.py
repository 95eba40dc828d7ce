"""Tell from its heading what each column holds."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tabgym.support import checks

Columns = Mapping[str, Any] | None

# Headings are compared in lower case, without spaces or punctuation.
USUAL_HEADINGS = {
    "state": "state s obs observation from fromstate currentstate",
    "action": "action a act decision",
    "reward": "reward r rew",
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


class Layout(NamedTuple):
    """The columns of a kind of sheet. Rows without names give them in this order."""

    kind: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    hint: str = ""  # Ends the message about a missing column.


def usual_role(heading: Any) -> str | None:
    """The role that a heading names, in the singular or the plural."""
    plain = _plain(heading)
    return _ROLES.get(plain) or (_ROLES.get(plain.removesuffix("s")) if len(plain) > 3 else None)


def find_roles(headings: Sequence[Any], layout: Layout, columns: Columns) -> dict[str, int]:
    """The position of the column for each role that has one. `columns` overrides the usual."""
    roles, chosen = layout.required + layout.optional, _by_role(columns, headings, layout)
    taken = {_plain(heading) for heading in chosen.values() if heading is not None}
    free = [None if _plain(heading) in taken else usual_role(heading) for heading in headings]
    positions = {}
    for role in roles:
        if role not in chosen:
            found = [i for i, usual in enumerate(free) if usual == role]
        elif chosen[role] is None:
            found = []
        else:
            found = [i for i, heading in enumerate(headings) if heading == chosen[role]] or [
                i for i, heading in enumerate(headings) if _plain(heading) == _plain(chosen[role])
            ]
            if not found:
                raise ValueError(f"there is no column {chosen[role]!r} among {_listed(headings)}")
        if len(found) > 1:
            raise ValueError(
                f"the columns {_listed([headings[i] for i in found])} could each be the {role}: "
                f"rename one, or choose with columns={{{role!r}: heading}}"
            )
        if found:
            positions[role] = found[0]
        elif role in layout.required:
            raise ValueError(
                f"there is no column {role!r} among {_listed(headings)}: a {layout.kind} needs "
                f"{', '.join(layout.required)}; rename one, or give columns={{{role!r}: heading}}"
                f"{layout.hint}"
            )
    return positions


def _by_role(columns: Columns, headings: Sequence[Any], layout: Layout) -> dict[str, Any]:
    if columns is not None and not isinstance(columns, Mapping):
        raise TypeError(f"columns must be like {{'state': 'condition'}}, not {columns!r}")
    chosen, present = {}, set(map(_plain, headings))
    for role, heading in (columns or {}).items():
        # `DataFrame.rename` has it the other way round.
        if _plain(role) in present and _plain(heading) not in present and usual_role(heading):
            role, heading = heading, role
        roles = layout.required + layout.optional
        chosen[checks.choice("key of columns", usual_role(role) or role, roles)] = heading
    return chosen


def _plain(heading: Any) -> str:
    return re.sub(r"[^\w']|_", "", re.sub("[′\u2019]", "'", str(heading).casefold()))


def _listed(headings: Sequence[Any]) -> str:
    return ", ".join(repr(heading)[:40] for heading in headings[:20])
