"""Give more rows to the tables of an agent that numbers its states as they occur."""

import re
from collections.abc import Callable

import numpy as np

from tabgym.compiler import Compilable, declared
from tabgym.support.aliases import Array

# The number of rows that a growing table starts with.
FIRST_ROWS = 64


def grow_tables(agent: Compilable, rows: int, used: int) -> int:
    """Double every `per_state` array until a row is spare, and return the new number of rows.

    The last row is never used, so its copies start off the new ones.
    """
    while used >= rows:
        _replace_tables(
            agent, lambda table: np.concatenate([table, table[-1:].repeat(len(table), 0)])
        )
        rows *= 2
    return rows


def trim_tables(agent: Compilable, factor: int) -> None:
    """Divide the length of every `per_state` array, whose later rows were never used."""
    _replace_tables(agent, lambda table: table[: len(table) // factor].copy())


def per_state_tables(part: Compilable) -> dict[str, Array]:
    """The arrays that an object's class lists in `per_state`, by name."""
    names = declared(type(part), "per_state")
    for name in names:
        if not hasattr(part, name):
            raise AttributeError(
                f"{type(part).__name__}.per_state lists {name!r}, but there is no such attribute: "
                "correct the name, or make that table in __init__"
            )
    return {name: getattr(part, name) for name in names}


def blame_unlisted_tables(agent: Compilable, error: Exception) -> None:
    """Raise a clearer error if this one may come of a table that did not grow with the others.

    Length alone does not show that an array has a row for each state, so this waits for a fault.
    """
    arrays = {name: value for name, value in vars(agent).items() if isinstance(value, np.ndarray)}
    names = [name for name, array in arrays.items() if array.shape[:1] == (FIRST_ROWS,)]
    if names and re.search(rf"(size |\(){FIRST_ROWS}\b", str(error)):
        raise type(error)(
            f"{str(error).strip()}. The agent's tables have grown, but {' and '.join(names)} kept "
            f"{FIRST_ROWS} rows: list each table with a row for a state in the class's per_state, "
            f"as in per_state = {tuple(names)}"
        ) from error


def _replace_tables(agent: Compilable, resize: Callable[[Array], Array]) -> None:
    parts = list(agent.parts())
    tables = [table for part in parts for table in per_state_tables(part).values()]
    resized = {id(table): resize(table) for table in tables}
    # Every name for a table gets the new one, so that those which shared it still do.
    for part in parts:
        vars(part).update({k: resized[id(v)] for k, v in vars(part).items() if id(v) in resized})
