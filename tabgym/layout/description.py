"""Where each state goes in a picture."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from tabgym.envs.grid.description import ARROWS, Cell, Grid
from tabgym.support.aliases import Bools, Ints
from tabgym.support.text import one_line

NO_STATE = -1
MOST_NUMBERED_ROWS, MOST_LABELLED_ROWS = 12, 40
# A page with less than this share of the fullest page's states is a poor one to show first.
BARE_SHARE = 0.25
_MOVES = {arrow: move for move, arrow in ARROWS.items()}


class Axis(NamedTuple):
    """One part of a state, such as the dealer's card, and what each of its values is called."""

    name: str
    labels: Sequence[Any]

    def label(self, index: int) -> str:
        """The text for one value."""
        return one_line(str(self.labels[index]))

    def phrase(self, index: int) -> str:
        """The name and a value, such as "dealer shows: A"."""
        return f"{self.name}: {self.label(index)}"

    def longest(self) -> str:
        """The longest label, or about the longest if there are many."""
        count = len(self.labels)
        return max(map(self.label, [*range(0, count, count // 100 + 1), count - 1]), key=len)

    def ticks(self, least_step: float) -> list[int]:
        """The values to label, a round number apart."""
        steps = (base * 10**power for power in itertools.count() for base in (1, 2, 5))
        step = next(step for step in steps if step >= least_step)
        return [index for index in range(0, len(self.labels), step) if self.label(index)]


class Place(NamedTuple):
    page: int
    row: int
    column: int


@dataclass(frozen=True, eq=False)
class Layout:
    """States in rows and columns, with a page for each combination of any further parts.

    Attributes:
        states: The state in each place, shape (pages, rows, columns), or NO_STATE.
        rows, columns: What runs down and across. States with one part have no `rows`.
        actions: A short name for each action. An arrow is drawn as a move.
        sliced: The further parts.
        panels: How many slices lie side by side on a page, with an empty column between them.
        grid: The map that the cells lie on, if there is one.
        fences: The cells that have a fence on their right.
        landmarks: The cells that have a letter in their corner.
        start: A state that episodes start in, if one is known.
    """

    states: Ints
    rows: Axis | None
    columns: Axis
    actions: Sequence[str]
    sliced: tuple[Axis, ...] = ()
    panels: int = 1
    grid: Grid | None = None
    fences: tuple[Cell, ...] = ()
    landmarks: Mapping[Cell, str] = field(default_factory=dict)
    start: int | None = None

    @property
    def kind(self) -> Literal["map", "heat", "table", "bars"]:
        """Which picture suits these states."""
        if self.rows is not None:
            return "heat" if self.grid is None else "map"
        is_numbered = isinstance(self.columns.labels[0], Real)
        most = MOST_NUMBERED_ROWS if is_numbered else MOST_LABELLED_ROWS
        return "table" if self.states.size <= most else "bars"

    @property
    def shape(self) -> Cell:
        """The rows and the columns of a page."""
        return self.states.shape[1], self.states.shape[2]

    @cached_property
    def n_states(self) -> int:
        """The least length of a table that covers every state shown."""
        return int(self.states.max()) + 1

    @cached_property
    def moves(self) -> list[Cell | None]:
        """The direction of each action that is a move on the map."""
        return [_MOVES.get(name) for name in self.actions]

    @cached_property
    def initials(self) -> Sequence[str]:
        """The actions' names, with words cut to as few letters as still tell them apart."""
        for length in range(1, 4):
            cut = [name[:length] if name[:1].isalpha() else name for name in self.actions]
            if len(set(cut)) == len(cut):
                return [name.capitalize() for name in cut]
        return self.actions

    @cached_property
    def pages(self) -> list[int]:
        """The pages that have a state on them."""
        return np.flatnonzero(self._page_sizes).tolist()

    def valued(self, page: int) -> Bools:
        """The cells of a page that have a value: on a map, those where an agent can stand."""
        shown = self.states[page] != NO_STATE
        return np.asarray(shown if self.grid is None else shown & self.grid.walkable)

    def place(self, state: int | None) -> Place | None:
        """Where a state is shown, if it is."""
        if state is None or not 0 <= state < self.n_states or self._places[state] < 0:
            return None
        return Place(*map(int, np.unravel_index(self._places[state], self.states.shape)))

    def page_of(self, state: int | None) -> int:
        """The page of a state. With none, the start's page, or the fullest if that one is bare."""
        if place := self.place(state):
            return place.page
        first = start.page if (start := self.place(self.start)) else self.pages[0]
        sizes = self._page_sizes
        return int(sizes.argmax()) if sizes[first] < BARE_SHARE * sizes.max() else first

    def captions(self, page: int) -> list[str]:
        """Which slice each panel of a page shows. It is empty if states have no further parts."""
        sizes = [len(axis.labels) for axis in self.sliced]
        return [
            ",  ".join(map(Axis.phrase, self.sliced, map(int, np.unravel_index(number, sizes))))
            for number in range(page * self.panels, (page + 1) * self.panels)
            if sizes
        ]

    def name_of(self, chosen: Bools) -> str:
        """Name the actions that are flagged. If every action ties, nothing is decided."""
        if len(chosen) > 1 and chosen.all():
            return "any"
        if not (count := int(chosen.sum())):
            return ""
        return one_line(self.actions[int(chosen.argmax())]) + f" or {count - 1} more" * (count > 1)

    def panel_of(self, column: int) -> int:
        """Which panel a column belongs to."""
        return column * self.panels // (self.shape[1] + 1)

    def describe(self, place: Place) -> list[str]:
        """A phrase for each part of the state in a place."""
        down = [self.rows.phrase(place.row)] if self.rows else []
        caption = self.captions(place.page)[self.panel_of(place.column) :][:1]
        return [*down, self.columns.phrase(place.column), *caption]

    @cached_property
    def _page_sizes(self) -> Ints:
        return np.asarray((self.states != NO_STATE).sum(axis=(1, 2)))

    @cached_property
    def _places(self) -> Ints:
        places, flat = np.full(self.n_states, -1), self.states.ravel()
        shown = np.flatnonzero(flat != NO_STATE)
        places[flat[shown]] = shown
        return places


def is_decided(chosen: Bools) -> Bools:
    """The states that have an action to show, given a flag for each action on the last axis.

    If several actions all tie, there is none.
    """
    return np.asarray(chosen.any(axis=-1) & (~chosen.all(axis=-1) | (chosen.shape[-1] == 1)))
