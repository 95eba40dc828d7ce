"""Draw a page of a layout with Matplotlib: as cells, as a table or as bars."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from tabgym.envs.grid.description import FLOOR, START, WALL
from tabgym.layout.description import NO_STATE, Axis, Layout, is_decided
from tabgym.layout.numbers import compact
from tabgym.layout.scale import Scale
from tabgym.support.aliases import Bools, Floats
from tabgym.support.text import shortened

MOST_LETTERED, MOST_ARROWS, MOST_BARS, LONGEST_LABEL = 40, 60, 2000, 16
# In points: the size of text, the least that is legible, and a character's width beside its size.
TEXT, LEAST_TEXT, CHARACTER = 9.0, 5.5, 0.62
CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}


def draw(layout: Layout, page: int, v: Floats, greedy: Bools | None, ax: Axes | None) -> Axes:
    """Draw values, and the greedy actions if there are any."""
    if ax is None:
        ax = plt.subplots(figsize=_figure_size(layout), layout="constrained")[1]
    has_rows = ax.get_window_extent().height * 72 / ax.figure.dpi >= TEXT * layout.shape[1]
    scale = Scale.of(v[layout.states[page][layout.valued(page)]])
    if layout.rows:
        _cells(ax, layout, page, v, greedy, scale)
    else:
        (_table if layout.kind == "table" and has_rows else _bars)(ax, layout, v, greedy, scale)
    return ax


def _figure_size(layout: Layout) -> tuple[float, float]:
    rows, columns = layout.shape
    if layout.kind == "table":
        return 6.4, 1.2 + 0.25 * columns
    if layout.kind == "map":
        return 6.4, min(4.8, 1.4 + 4.8 * rows / columns)
    return (9, 5.4) if layout.rows and columns > 12 else (6.4, 4.8)


def _cells(
    ax: Axes, layout: Layout, page: int, v: Floats, greedy: Bools | None, scale: Scale
) -> None:
    valued, states, grid = layout.valued(page), layout.states[page], layout.grid
    is_known = valued & ~np.isnan(v[states])
    values = np.ma.masked_where(~is_known, np.clip(v[states], scale.low, scale.high))
    if grid:
        ax.imshow(grid.cells == WALL, cmap=ListedColormap(["0.8", "0.25"]), vmin=0, vmax=1)
    if scale.low == scale.high:  # A colour bar needs two different ends.
        scale = Scale(-abs(scale.low) or -1, abs(scale.low) or 1)
    colours = ListedColormap(scale.ramp() / 255)
    image = ax.imshow(
        values, colours, vmin=scale.low, vmax=scale.high, aspect=1 if grid else "auto"
    )
    is_named = greedy is not None and not any(layout.moves)
    label = "State value" + " (cells name their action)" * is_named
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.8)
    width, height = _cell_points(ax, layout)
    _axes(ax, layout, page, width, height)
    if grid:
        _marks(ax, layout)
    chosen = (
        None
        if greedy is None
        else greedy[states] & (valued & ~grid.exits if grid else valued)[..., None]
    )
    size = min(TEXT, height * (0.45 if chosen is None else 0.26), width / (5.5 * CHARACTER))
    is_numbered = size >= LEAST_TEXT
    drop = 0.32 * (chosen is not None)
    for row, column in np.argwhere(is_known) if is_numbered else ():
        ax.text(column, row + drop, compact(v[states[row, column]]), size=size, **CENTRED)
    if chosen is not None:
        lift = 0.1 * is_numbered
        if any(layout.moves) and max(layout.shape) <= MOST_ARROWS:
            _arrows(ax, layout, chosen, lift)
        _names(ax, layout, chosen, lift, width, height * (0.5 if is_numbered else 1))


def _cell_points(ax: Axes, layout: Layout) -> tuple[float, float]:
    """The room in a cell, less a margin because the figure has not been arranged yet."""
    box, points = ax.get_window_extent(), 0.9 * 72 / ax.figure.dpi
    width, height = box.width * points / layout.shape[1], box.height * points / layout.shape[0]
    return (min(width, height),) * 2 if layout.grid else (width, height)


def _axes(ax: Axes, layout: Layout, page: int, width: float, height: float) -> None:
    assert layout.rows is not None
    _ticks(ax.xaxis, layout.columns, width, is_across=True)
    _ticks(ax.yaxis, layout.rows, height, is_across=False)
    if captions := layout.captions(page):
        middles = (np.arange(layout.panels) + 0.5) * (layout.shape[1] + 1) / layout.panels - 1
        top = ax.secondary_xaxis("top")
        top.set_ticks(middles, captions, size=TEXT, parse_math=False)
        top.tick_params(length=0)
        top.spines[:].set_visible(False)
    if layout.panels > 1:
        ax.spines[:].set_visible(False)


def _ticks(axis: Any, part: Axis, room: float, is_across: bool) -> None:
    """Label as many values as have room."""
    length = min(len(part.longest()), LONGEST_LABEL)
    places = part.ticks(TEXT * (CHARACTER * length + 0.4 if is_across else 1.15) / room)
    labels = [shortened(part.label(place), LONGEST_LABEL) for place in places]
    axis.set_ticks(places, labels, size=TEXT, parse_math=False)
    axis.set_label_text(part.name, parse_math=False)


def _marks(ax: Axes, layout: Layout) -> None:
    assert layout.grid is not None
    cells = layout.grid.cells
    for row, column in np.argwhere(~np.isin(cells, (START, FLOOR, WALL))):
        if max(layout.shape) <= MOST_LETTERED:
            size = min(11, 150 / max(layout.shape))
            aside = 0.36 * layout.grid.walkable[row, column]  # Its value needs the middle.
            ax.text(
                column - aside, row - aside, cells[row, column], weight="bold", size=size, **CENTRED
            )
    for (row, column), letter in layout.landmarks.items():
        ax.text(column - 0.36, row - 0.34, letter, weight="bold", **CENTRED)
    for row, column in layout.fences:
        ax.plot([column + 0.5] * 2, [row - 0.5, row + 0.5], color="0.25", linewidth=4)


def _arrows(ax: Axes, layout: Layout, chosen: Bools, lift: float) -> None:
    rows, columns, actions = np.nonzero(chosen & [move is not None for move in layout.moves])
    down, right = np.array([move or (0, 0) for move in layout.moves])[actions].T
    in_cells: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "units": "xy"}
    ax.quiver(columns, rows - lift, right, down, scale=3.4, width=0.04, **in_cells)


def _names(
    ax: Axes, layout: Layout, chosen: Bools, lift: float, width: float, height: float
) -> None:
    """Name each action that is no move. In small cells, only one cell in every few is named."""
    is_named = np.array([move is None for move in layout.moves])[chosen.argmax(axis=2)]
    is_named &= is_decided(chosen)
    for words in (layout.actions, layout.initials):
        names = {a: shortened(words[a], LONGEST_LABEL) for a in chosen.argmax(axis=2)[is_named]}
        length = CHARACTER * max(map(len, names.values()), default=1) + 0.2
        if width / length >= LEAST_TEXT:
            break
    size = max(LEAST_TEXT, min(TEXT, width / length, height / 1.1))
    down, across = (math.ceil(x - 1e-9) for x in (size * 1.1 / height, size * length / width))
    for row, column in np.argwhere(is_named):
        if row % down == down // 2 and column % across == across // 2:
            ax.text(column, row - lift, names[chosen[row, column].argmax()], size=size, **CENTRED)


def _table(ax: Axes, layout: Layout, v: Floats, greedy: Bools | None, scale: Scale) -> None:
    places = np.flatnonzero(layout.valued(0))
    states = layout.states.ravel()[places]
    values = np.clip(v[states], scale.low, scale.high)
    ax.barh(range(len(states)), values, color=scale.colours(values) / 255, edgecolor="0.6")
    labels = [shortened(layout.columns.label(place), 30) for place in places.tolist()]
    ax.set_yticks(range(len(states)), labels, parse_math=False)
    ax.set(xlabel="State value", ylim=(len(states) - 0.5, -0.5))
    ax.set_ylabel(layout.columns.name, parse_math=False)
    notes = [compact(v[state]) if not np.isnan(v[state]) else "" for state in states]
    if greedy is not None:
        chosen = (layout.name_of(greedy[state]) for state in states)
        notes = [
            f"{note}   {shortened(name, 24)}" for note, name in zip(notes, chosen, strict=True)
        ]
    right = ax.secondary_yaxis("right", ylabel="Value" + " and action" * (greedy is not None))
    right.set_ticks(range(len(states)), notes, parse_math=False)


def _bars(ax: Axes, layout: Layout, v: Floats, greedy: Bools | None, scale: Scale) -> None:
    count = layout.shape[1]
    step = math.ceil(count / MOST_BARS)
    places = np.arange(0, count, step)
    places = places[layout.states.ravel()[places] != NO_STATE]
    states = layout.states.ravel()[places]
    values = np.clip(v[states], scale.low, scale.high)
    ax.bar(places, values, step, color=scale.colours(values) / 255, antialiased=False)
    ax.set(ylabel="State value", xlim=(-0.5, count - 0.5))
    is_wordy, room = len(layout.columns.longest()) > 6, _cell_points(ax, layout)[0]
    _ticks(ax.xaxis, layout.columns, room if is_wordy else room / 2, is_across=not is_wordy)
    ax.tick_params("x", labelrotation=90 * is_wordy)
    if greedy is not None:
        decided = greedy[states].any(axis=1) & ~greedy[states].all(axis=1)
        actions, twin = greedy[states].argmax(axis=1)[decided], ax.twinx()
        twin.plot(places[decided], actions, ".", color="black", markersize=4)
        shown = layout.actions[: actions.max(initial=1) + 1]
        _ticks(twin.yaxis, Axis("Action (dots)", shown), 120 / len(shown), is_across=False)
