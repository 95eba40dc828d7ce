"""Give more rows to the tables of an agent that numbers its states as they occur."""

from collections.abc import Callable

import numpy as np

from tabgym.compiler import Compilable, declared
from tabgym.support.arrays import Array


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


def _replace_tables(agent: Compilable, resize: Callable[[Array], Array]) -> None:
    parts = list(agent.parts())
    tables = [getattr(part, name) for part in parts for name in declared(type(part), "per_state")]
    resized = {id(table): resize(table) for table in tables}
    # Every name for a table gets the new one, so that those which shared it still do.
    for part in parts:
        vars(part).update({k: resized[id(v)] for k, v in vars(part).items() if id(v) in resized})
