"""What the window says about the state under the mouse."""

import numpy as np

from tabgym.envs.grid.description import WALL
from tabgym.layout.description import Layout, Place
from tabgym.layout.numbers import number
from tabgym.support.text import one_line
from tabgym.viewer.lanes.lane import Lane, Tables

MOST_ACTIONS = 11


def describe(lane: Lane, layout: Layout, place: Place, tables: Tables) -> list[str]:
    """The state's number and parts, its values, and its best actions with theirs."""
    state, cell = int(layout.states[place]), (place.row, place.column)
    parts = [part for part in layout.describe(place) if part != f"state: {state}"]
    lines = [f"State {state}", *parts]
    if lane.world:
        grid = lane.world.grid
        lines.append("a wall" if grid.cells[cell] == WALL else f"pays {number(grid.pay[cell])}")
    if not layout.valued(place.page)[cell]:
        return lines
    for name, table in (("V =", tables.v), ("exact V =", tables.truth)):
        if table is not None and not np.isnan(table[state]):
            lines.append(f"{name} {number(table[state], 6)}")
    if tables.visits is not None:
        lines.append(f"visits: {tables.visits[state]:,}")
    if tables.greedy is not None and (chosen := layout.name_of(tables.greedy[state])):
        lines.append(f"action: {chosen}")
    if tables.q is not None:
        q = tables.q[state]
        best = sorted(np.argsort(-q, kind="stable")[:MOST_ACTIONS])
        names = ((one_line(layout.actions[a]), q[a]) for a in best if not np.isnan(q[a]))
        lines += [f"Q({name}) = {number(value, 6)}" for name, value in names]
    return lines
