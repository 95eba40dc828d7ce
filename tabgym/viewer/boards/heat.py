"""States with two parts, as a heat map."""

import math
from functools import cached_property

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.cells import DETAILED, Cells
from tabgym.drawing.style import LEAST_TEXT, cut_bottom, cut_top, lettering, width_of, write
from tabgym.layout.description import Layout, is_decided
from tabgym.support.aliases import Array, Bools
from tabgym.support.text import shortened
from tabgym.viewer.boards.base import Board, Scene, write_number

LARGEST_CELL, LONGEST_NAME = 110, 12
# The smallest cell, across and down, that has room for a value under its action.
NUMBERED_CELL = (36, 28)


class HeatBoard(Board):
    """Each cell names its greedy action. Small cells take initials, and tiny ones take turns."""

    def __init__(self, layout: Layout, area: pygame.Rect, text: float) -> None:
        super().__init__(layout, area, text)
        assert layout.rows is not None
        self.rows, room = layout.rows, area.copy()
        self.gutter = min(width_of(self.rows.longest(), text), text * 6) + text * 2
        cut_bottom(room, text * 2.7)
        cut_top(room, text * 1.4 * (layout.panels > 1))
        room.left, room.width = room.left + int(self.gutter), int(room.width - self.gutter - text)
        height = min(room.height / layout.shape[0], LARGEST_CELL)
        width = min(room.width / layout.shape[1], LARGEST_CELL)
        self.cells = Cells(layout.shape, max(width, 1e-9), height)
        self.cells.rect.center = room.center
        self.bottom = self.cells.rect.bottom + int(text * 2.7)
        self.is_numbered = width >= NUMBERED_CELL[0] and height >= NUMBERED_CELL[1]

    def paint(self, surface: pygame.Surface, scene: Scene) -> None:
        page, tables, shading, overlays = scene
        valued = self.layout.valued(page)
        colours = shading.scale.colours(shading.numbers) if shading else style.FLOOR
        self.cells.fill(surface, np.where(valued[..., None], colours, style.PAPER))
        surface.blit(self._frame, (0, 0))
        if shading and self.is_numbered:
            self._numbers(surface, shading.numbers)
        if overlays.policy and tables.greedy is not None:
            self._policy(surface, tables.greedy[self.layout.states[page]] & valued[..., None])
        for state, strength in tables.traces.items() if overlays.traces else ():
            if strength > 0.05 and (box := self.box_of(state, page)):
                pygame.draw.rect(surface, style.TRACE, box, math.ceil(3 * strength))
        if box := self.box_of(tables.state, page):
            pygame.draw.rect(surface, style.AGENT, box.inflate(4, 4), 3)

    @cached_property
    def _frame(self) -> pygame.Surface:
        """The lines between cells, and the labels of the axes and the panels."""
        frame = pygame.Surface(self.area.bottomright, pygame.SRCALPHA)
        cells, layout, text = self.cells, self.layout, self.text
        cells.rule(frame, style.PAPER)
        self.label_columns(frame, layout.columns, cells.rect.bottom + 3)
        for row in self.rows.ticks(text * 1.2 / cells.height):
            anchor = (cells.rect.left - 5, cells.box(row, 0).centery)
            fit = self.gutter - text * 2
            write(frame, self.rows.label(row), text, style.MUTED, fit=fit, midright=anchor)
        name = pygame.Surface((self.area.height, text * 1.4), pygame.SRCALPHA)
        write(name, self.rows.name, text, fit=self.area.height, center=name.get_rect().center)
        name = pygame.transform.rotate(name, 90)
        frame.blit(name, name.get_rect(midleft=(cells.rect.left - self.gutter, cells.rect.centery)))
        for panel, caption in enumerate(layout.captions(0) if layout.panels > 1 else ()):
            width = cells.rect.width / layout.panels
            anchor = (int(cells.rect.left + (panel + 0.5) * width), cells.rect.top - 2)
            write(frame, caption, text, fit=width - 4, midbottom=anchor)
        frame.set_alpha(255, pygame.RLEACCEL)
        return frame

    def _numbers(self, surface: pygame.Surface, numbers: Array) -> None:
        size = min(15, self.cells.height * 0.3, self.cells.width * 0.27)
        for row, column in np.argwhere(~np.isnan(numbers)).tolist():
            box = self.cells.box(row, column)
            centre = (box.centerx, box.top + box.height * 0.73)
            write_number(surface, numbers[row, column], size, box.width - 2, center=centre)

    @cached_property
    def _lettering(self) -> tuple[list[str], int, int, int]:
        """The actions' names, their size, and how many cells down and across each name takes."""
        height = self.cells.height * (0.42 if self.is_numbered else 1)
        largest = int(max(LEAST_TEXT, min(16, height / 1.15)))
        for words in (self.layout.actions, self.layout.initials):
            names = [shortened(name, LONGEST_NAME) for name in words]
            longest = max(names, key=len)
            for size in range(largest, LEAST_TEXT - 1, -1):
                if (
                    width := width_of(longest, size) + 4
                ) <= self.cells.width and height >= DETAILED:
                    return names, size, 1, 1
        down = 1 if height > DETAILED else math.ceil(LEAST_TEXT * 1.5 / height)
        return names, LEAST_TEXT, down, math.ceil(width / self.cells.width)

    def _policy(self, surface: pygame.Surface, chosen: Bools) -> None:
        (names, size, down, across), cells = self._lettering, self.cells
        rows, columns = np.mgrid[
            down // 2 : cells.shape[0] : down, across // 2 : cells.shape[1] : across
        ]
        chosen = chosen[rows, columns]
        named = is_decided(chosen)
        lift = 0.3 if self.is_numbered else 0.5
        centres = np.stack([(columns + 0.5) * cells.width, (rows + lift) * cells.height], axis=-1)
        centres, actions = centres[named] + cells.rect.topleft, chosen[named].argmax(1)
        for action in np.unique(actions).tolist():
            image = lettering(names[action], size, style.INK)
            corners = centres[actions == action] - np.divide(image.get_size(), 2)
            surface.fblits([(image, corner) for corner in corners.round().tolist()])
