"""Many states with one part, as bars over a chart of the policy."""

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.cells import Cells
from tabgym.drawing.style import cut_bottom, write
from tabgym.layout.description import Axis, Layout, is_decided
from tabgym.support.aliases import Bools
from tabgym.viewer.boards.base import Board, Scene, Shading, write_number


class BarsBoard(Board):
    """If there are more states than pixels across, it shows an even sample of them."""

    def __init__(self, layout: Layout, area: pygame.Rect, text: float) -> None:
        super().__init__(layout, area, text)
        count, room = layout.shape[1], area.copy()
        self.gutter = int(text * 4.6)
        cut_bottom(room, text * 2.7)
        room.left, room.width = room.left + self.gutter, int(room.width - self.gutter - text)
        self.cells = Cells(layout.shape, max(1, room.width) / count, room.height)
        self.cells.rect.topleft = room.topleft
        self.values = self.cells.rect.copy()
        self.policy = cut_bottom(self.values, room.height * 0.34)
        cut_bottom(self.values, text * 0.6)
        sample = np.linspace(0, count - 1, min(count, self.cells.rect.width)).round().astype(int)
        self.columns = sample[layout.valued(0)[0, sample]]
        self.lefts = self.cells.rect.left + (self.columns * self.cells.width).astype(int)

    def paint(self, surface: pygame.Surface, scene: Scene) -> None:
        page, tables, shading, overlays = scene
        for rect in (self.values, self.policy):
            pygame.draw.rect(surface, style.RULE, rect.inflate(2, 2), 1)
        if shading:
            self._bars(surface, shading)
        if overlays.policy and tables.greedy is not None:
            self._dots(surface, tables.greedy[self.layout.states[0, 0, self.columns]])
        self.label_columns(surface, self.layout.columns, self.policy.bottom + 3)
        if box := self.box_of(tables.state, page):
            pygame.draw.line(surface, style.AGENT, box.midtop, box.midbottom, 2)

    def _bars(self, surface: pygame.Surface, shading: Shading) -> None:
        rect, scale = self.values, shading.scale
        low, high = min(scale.low, 0), max(scale.high, 0)
        values = shading.numbers[0, self.columns].clip(low, high)
        lefts, values = self.lefts[~np.isnan(values)], values[~np.isnan(values)]
        tips = rect.bottom - (np.append(values, 0) - low) / (high - low or 1) * rect.height
        *tips, zero = tips.round().tolist()
        width = max(1, int(self.cells.width) - (self.cells.width >= 5))
        colours = scale.colours(values).tolist()
        for left, tip, colour in zip(lefts.tolist(), tips, colours, strict=True):
            surface.fill(colour, (left, min(tip, zero), width, abs(tip - zero)))
            surface.fill(style.MUTED, (left, min(tip, rect.bottom - 1), width, 1))
        for end, anchor in ((high, "topright"), (low, "bottomright")):
            where = {anchor: getattr(rect.move(-rect.width - 5, 0), anchor)}
            write_number(surface, end, self.text, self.gutter - 5, colour=style.MUTED, **where)

    def _dots(self, surface: pygame.Surface, chosen: Bools) -> None:
        """The first of each state's best actions, unless every action ties."""
        rect, names = self.policy.inflate(0, -self.text), self.layout.actions
        heights = rect.bottom - chosen.argmax(axis=1) / max(1, len(names) - 1) * rect.height
        width = max(2, min(12, int(self.cells.width) - 1))
        lefts = self.lefts + (self.cells.width - width) / 2
        for left, height in np.c_[lefts, heights][is_decided(chosen)].tolist():
            surface.fill(style.INK, (left, height - 1, width, 3))
        pitch, axis = rect.height / max(1, len(names) - 1), Axis("action", names)
        for action in axis.ticks(self.text * 1.2 / pitch):
            where, room = (rect.left - 5, rect.bottom - action * pitch), self.gutter - 5
            write(surface, axis.label(action), self.text, style.MUTED, fit=room, midright=where)
        write(surface, axis.name, self.text, style.MUTED, topright=self.policy.move(-4, 1).topright)
