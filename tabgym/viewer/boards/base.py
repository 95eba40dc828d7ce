"""What the boards have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.cells import Cells
from tabgym.drawing.style import width_of, write
from tabgym.layout.description import NO_STATE, Axis, Layout, Place
from tabgym.layout.numbers import compact
from tabgym.layout.scale import Scale
from tabgym.support.aliases import Array
from tabgym.viewer.lanes.lane import Tables

SHADINGS = {
    "values": "State value",
    "q": "Action value",
    "visits": "Visits",
    "error": "Value minus exact value",
    "none": "",
}


@dataclass
class Overlays:
    """What is drawn. `shading` is a key of SHADINGS."""

    shading: str = "values"
    policy: bool = True
    path: bool = True
    traces: bool = True
    planning: bool = True


class Shading(NamedTuple):
    """The numbers that colour a page, by row and column, and for action values by action too."""

    title: str
    numbers: Array
    scale: Scale


class Scene(NamedTuple):
    """All that a board draws in one frame."""

    page: int
    tables: Tables
    shading: Shading | None
    overlays: Overlays


class Board(ABC):
    """Keeps what does not change between frames for one layout and size.

    Attributes:
        cells: Where each place of the layout lies.
        bottom: The lowest pixel that it draws on.
        shaded_actions: The actions whose values it can show. With none, it shows state values.
    """

    cells: Cells
    shaded_actions: Sequence[int] = ()

    def __init__(self, layout: Layout, area: pygame.Rect, text: float) -> None:
        self.layout, self.area, self.text, self.bottom = layout, area, text, area.bottom

    @abstractmethod
    def paint(self, surface: pygame.Surface, scene: Scene) -> None:
        """Draw a page."""

    def draw(
        self, surface: pygame.Surface, page: int, tables: Tables, overlays: Overlays
    ) -> Shading | None:
        """Draw a page, and return what it was shaded by."""
        shading = self._shading(page, tables, overlays.shading)
        self.paint(surface, Scene(page, tables, shading, overlays))
        return shading

    def place_at(self, point: tuple[int, int], page: int) -> Place | None:
        """The place of the state under a pixel, if there is one."""
        cell = self.cells.cell_at(point)
        return Place(page, *cell) if cell and self.layout.states[page][cell] != NO_STATE else None

    def box(self, place: Place) -> pygame.Rect:
        """The rectangle of a place."""
        return self.cells.box(place.row, place.column)

    def box_of(self, state: int | None, page: int) -> pygame.Rect | None:
        """The rectangle of a state, if it is on this page."""
        place = self.layout.place(state)
        return self.box(place) if place and place.page == page else None

    def label_columns(self, surface: pygame.Surface, axis: Axis, top: int) -> None:
        """Write the values of the part that runs across, as far as they have room, and its name."""
        room = min(width_of(axis.longest(), self.text), self.text * 7)
        limits = self.cells.rect.inflate(self.text * 2, 0)
        for column in axis.ticks((room + self.text / 2) / self.cells.width):
            x = self.cells.box(0, column).centerx
            if limits.left <= x - min(room, width_of(axis.label(column), self.text)) / 2:
                fit = min(room, 2 * (limits.right - x))
                write(surface, axis.label(column), self.text, style.MUTED, fit=fit, midtop=(x, top))
        below = (self.cells.rect.centerx, top + self.text * 1.25)
        write(surface, axis.name, self.text, fit=self.cells.rect.width, midtop=below)

    def _shading(self, page: int, tables: Tables, name: str) -> Shading | None:
        if name == "q" and (tables.q is None or not self.shaded_actions):
            name = "values"
        tables_by_name = {"values": tables.v, "q": tables.q, "visits": tables.visits}
        table = tables.error if name == "error" else tables_by_name.get(name)
        if table is None:
            return None
        numbers, valued = table[self.layout.states[page]].astype(float), self.layout.valued(page)
        numbers[~valued] = np.nan
        if name == "q":
            numbers = numbers[..., list(self.shaded_actions)]
        scale = (Scale.without_outliers if name == "q" else Scale.of)(numbers[valued])
        if name == "visits":
            scale = Scale(0, scale.high, is_logarithmic=True)
        elif name == "error":
            largest = max(-scale.low, scale.high)
            scale = Scale(-largest, largest)
        return Shading(SHADINGS[name], numbers, scale)


def write_number(
    surface: pygame.Surface, value: float, size: float, room: float, **how: Any
) -> None:
    """Write it with as many digits as have room, or else not at all. `how` is as for `write`."""
    for digits in (3, 2, 1):
        text = compact(value, digits)
        # A character is narrower than 0.7 of its size, so short numbers need no measuring.
        if len(text) * 0.7 * size <= room or style.width_of(text, style.LEAST_TEXT) <= room:
            style.write(surface, text, size, fit=room, **how)
            return
