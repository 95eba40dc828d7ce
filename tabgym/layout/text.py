"""A page of a layout as text, for the terminal."""

from collections.abc import Callable

import numpy as np

from tabgym.layout.description import Layout
from tabgym.layout.numbers import compact
from tabgym.support.aliases import Floats, Ints
from tabgym.support.text import plain_number

MOST_PRINTED_SIDE, MOST_WIDE_NUMBERS = 40, 12


def is_printable(layout: Layout) -> bool:
    """Whether the states form a grid that is small enough for a terminal."""
    return layout.rows is not None and max(layout.shape) <= MOST_PRINTED_SIDE


def grids_of(layout: Layout, page: int, v: Floats, policy: Ints) -> list[list[list[str]]]:
    """Two tables of text: the values in rows and columns, and the actions."""
    is_wide = layout.grid is None and layout.shape[1] > MOST_WIDE_NUMBERS

    def value(state: int) -> str:
        return compact(v[state]).replace("−", "-") if is_wide else plain_number(v[state], 4)

    def action(state: int) -> str:
        return layout.actions[policy[state]] if policy[state] >= 0 else ""

    return [_grid(layout, page, value), _grid(layout, page, action)]


def heading_of(layout: Layout, page: int) -> str:
    """What runs down and across, and which slice it is. A plain map needs no heading."""
    lines = []
    if layout.rows and layout.grid is None:
        lines.append(f"Down: {layout.rows.name}. Across: {layout.columns.name}.")
    if captions := layout.captions(page):
        lines.append("From left to right, " * (layout.panels > 1) + "; ".join(captions))
    if len(layout.pages) > 1:
        lines.append(f"This is one of {len(layout.pages):,} slices; --csv or --json has them all.")
    return "\n".join(lines)


def _grid(layout: Layout, page: int, text_of: Callable[[int], str]) -> list[list[str]]:
    cells = np.full(layout.shape, "", object) if layout.grid is None else layout.grid.cells
    cells, valued = cells.astype(object), layout.valued(page)
    cells[valued] = [text_of(state) for state in layout.states[page][valued]]
    rows: list[list[str]] = cells.tolist()
    if layout.fences:
        rows = [
            [x for c, cell in enumerate(row) for x in (cell, "|" * ((r, c) in layout.fences))]
            for r, row in enumerate(rows)
        ]
    if layout.rows and layout.grid is None:
        top = ["", "|", *map(layout.columns.label, range(layout.shape[1]))]
        rows = [top, *([layout.rows.label(r), "|", *row] for r, row in enumerate(rows))]
    return rows
