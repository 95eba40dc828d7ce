"""A few states, as a table by label."""

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.cells import Cells
from tabgym.drawing.style import write
from tabgym.layout.description import NO_STATE, Layout, Place
from tabgym.layout.scale import Scale
from tabgym.viewer.boards.base import SHADINGS, Board, Scene, write_number

# In sizes of text: the widths of the columns for the label, the value and the action, and the least
# for an action's value.
LABEL, VALUE, ACTION, ACTION_VALUE = 7, 4.5, 7, 3.6


class TableBoard(Board):
    """A row for each state: its value, its action and, if they have room, the actions' values."""

    def __init__(self, layout: Layout, area: pygame.Rect, text: float) -> None:
        super().__init__(layout, area, text)
        count, n_actions = layout.shape[1], len(layout.actions)
        height = min(area.height / (count + 1), text * 3)
        self.text = min(text * 1.1, height / 1.25)
        has_room = (LABEL + VALUE + ACTION + n_actions * ACTION_VALUE) * text <= area.width
        self.shaded_actions = range(n_actions if has_room else 0)
        shares = np.array([LABEL, VALUE, ACTION, *[ACTION_VALUE] * len(self.shaded_actions)])
        widths = shares * min(area.width / shares.sum(), text * 1.8)
        self.cells = Cells((count, 1), widths.sum(), height)
        self.cells.rect.center = (area.centerx, area.centery + int(height / 2))
        self.edges = (self.cells.rect.left + np.cumsum([0, *widths])).astype(int).tolist()
        self.bottom = self.cells.rect.bottom

    def place_at(self, point: tuple[int, int], page: int) -> Place | None:
        cell = self.cells.cell_at(point)
        return Place(0, 0, cell[0]) if cell and self.layout.valued(0)[0, cell[0]] else None

    def box(self, place: Place) -> pygame.Rect:
        return self.cells.box(place.column, 0)

    def paint(self, surface: pygame.Surface, scene: Scene) -> None:
        page, tables, shading, overlays = scene
        layout, q = self.layout, tables.q if self.shaded_actions else None
        is_by_action = shading is not None and shading.numbers.ndim == 3
        by_state = shading if shading and not is_by_action else None
        heading = {SHADINGS["visits"]: "visits", SHADINGS["error"]: "error"}
        headings = [layout.columns.name, heading.get(shading.title if shading else "", "value")]
        headings += ["action", *(f"Q: {name}" for name in layout.actions if q is not None)]
        for column, words in enumerate(headings):
            self._write(surface, -1, column, words, bold=True)
        for row, state in enumerate(layout.states[0, 0].tolist()):
            box = self.cells.box(row, 0)
            pygame.draw.line(surface, style.RULE, box.topleft, box.topright)
            self._write(surface, row, 0, layout.columns.label(row))
            if state == NO_STATE:
                continue
            if by_state:
                self._number(surface, row, 1, by_state.numbers[0, row], by_state.scale)
            elif tables.v is not None:
                self._number(surface, row, 1, tables.v[state], None)
            if overlays.policy and tables.greedy is not None:
                self._write(surface, row, 2, layout.name_of(tables.greedy[state]))
            scale = shading.scale if shading and is_by_action else None
            for action, value in enumerate(() if q is None else q[state]):
                self._number(surface, row, 3 + action, value, scale)
        if box_of_agent := self.box_of(tables.state, page):
            pygame.draw.rect(surface, style.AGENT, box_of_agent, 2)

    def _field(self, row: int, column: int) -> pygame.Rect:
        box, (left, right) = self.cells.box(row, 0), self.edges[column : column + 2]
        return pygame.Rect(left, box.top + 1, right - left, box.height - 1)

    def _write(
        self, surface: pygame.Surface, row: int, column: int, words: str, bold: bool = False
    ) -> None:
        field = self._field(row, column)
        write(surface, words, self.text, bold=bold, fit=field.width - 6, center=field.center)

    def _number(
        self, surface: pygame.Surface, row: int, column: int, value: float, scale: Scale | None
    ) -> None:
        if not np.isnan(value):
            if scale:
                surface.fill(scale.colours(np.array(value)).tolist(), self._field(row, column))
            field = self._field(row, column)
            write_number(surface, value, self.text, field.width - 6, center=field.center)
