"""Give more rows to the tables of an agent that numbers its states as they occur."""

import numpy as np

from tabgym.compiler import Compilable, declared


def grow_tables(agent: Compilable, rows: int, used: int) -> int:
    """Double every `per_state` array until a row is spare, and return the new number of rows.

    The last row is never used, so its copies start off the new ones.
    """
    while used >= rows:
        parts = list(agent.parts())
        tables = [
            getattr(part, name) for part in parts for name in declared(type(part), "per_state")
        ]
        grown = {id(t): np.concatenate([t, t[-1:].repeat(len(t), 0)]) for t in tables}
        # Every name for a table gets the new one, so that those which shared it still do.
        for part in parts:
            vars(part).update({k: grown[id(v)] for k, v in vars(part).items() if id(v) in grown})
        rows *= 2
    return rows
