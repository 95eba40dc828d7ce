"""Lay out and draw a session, and say what lies under the mouse."""

import math

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import write
from tabgym.viewer import panels
from tabgym.viewer.agent_lane import AgentLane
from tabgym.viewer.board import Board
from tabgym.viewer.frames import Frames
from tabgym.viewer.lane import Curve, Lane, Tables
from tabgym.viewer.session import Session

LANE_COLOURS = (style.BLUE, style.ORANGE)
LEAST_SIZE = (800, 500)


class Screen:
    """A heading, the lanes with charts on their right, and the keys."""

    def __init__(self, session: Session, title: str, show_keys: bool = True) -> None:
        self.session, self.title, self.show_keys = session, title, show_keys
        self.boards: dict[int, Board] = {}
        self.action_bars: list[pygame.Rect] = []
        self._frames = [Frames(lane.env) for lane in session.lanes]
        self._keys: tuple[object, pygame.Surface] | None = None
        self._text = 16.0

    def draw(self, surface: pygame.Surface) -> None:
        width, height = surface.get_size()
        text = self._text = max(12, 16 * min(width / 1280, height / 720))
        gap = int(text * 0.8)
        surface.fill(style.PAPER)
        body = pygame.Rect(gap, gap, width - 2 * gap, height - 2 * gap)
        self._heading(surface, _cut_top(body, text * 2.3))
        if self.show_keys:
            keys = self._key_list(body.width)
            surface.blit(keys, _cut_bottom(body, keys.get_height() + gap).move(0, gap))
        side = pygame.Rect(body.right - text * 19, body.top, text * 19, body.height)
        body.width -= side.width + gap
        tables = [lane.tables() for lane in self.session.lanes]
        for index, area in enumerate(self._lane_areas(body, gap)):
            self._lane(surface, index, tables[index], area)
        self._side(surface, side, tables, gap)

    def click(self, point: tuple[int, int], tool: str) -> None:
        for board in self.boards.values():
            if cell := board.layout.cell_at(point):
                self.session.edit(cell, tool)
        for action, column in enumerate(self.action_bars):
            if self.session.driving and column.collidepoint(point):
                self.session.drive(action)

    def _heading(self, surface: pygame.Surface, rect: pygame.Rect) -> None:
        session, text = self.session, self._text
        title = write(
            surface, self.title, text * 1.3, bold=True, fit=rect.width // 2, topleft=rect.topleft
        )
        pace = f"{session.speed:,g} {'steps' if session.agents else 'sweeps'}/s"
        pace = "top speed" if session.speed == math.inf else pace
        if session.finished:
            pace = "finished"
        elif session.paused:
            pace = "your move" if session.driving else f"paused ({pace})"
        if self.show_keys:
            right = write(surface, pace, text, style.MUTED, midright=(rect.right, title.centery))
            room, left = (
                right.left - title.right - int(3 * text),
                (title.right + 1.5 * text, title.centery),
            )
            write(surface, session.notice, text, style.ORANGE, fit=room, midleft=left)

    def _key_list(self, width: int) -> pygame.Surface:
        wanted = (width, self.session.keys(), int(self._text * 0.85))
        if self._keys is None or self._keys[0] != wanted:
            self._keys = wanted, panels.key_list(*wanted)
        return self._keys[1]

    def _lane_areas(self, body: pygame.Rect, gap: int) -> list[pygame.Rect]:
        """Two lanes go beside or above one another, whichever makes their cells larger."""
        lanes = self.session.lanes
        if len(lanes) == 1:
            return [body]
        rows, columns = lanes[0].world.grid.shape if lanes[0].world else (1, 1)
        narrow = pygame.Rect(body.topleft, ((body.width - gap) // 2, body.height))
        short = pygame.Rect(body.topleft, (body.width, (body.height - gap) // 2))
        trim = self._text * 9

        def cell_size(rect: pygame.Rect) -> float:
            return min(rect.width / columns, (rect.height - trim) / rows)

        if cell_size(short) > cell_size(narrow):
            return [short, short.move(0, short.height + gap)]
        return [narrow, narrow.move(narrow.width + gap, 0)]

    def _lane(self, surface: pygame.Surface, index: int, tables: Tables, area: pygame.Rect) -> None:
        lane, text = self.session.lanes[index], self._text
        is_narrow = area.width < text * 45
        top = _cut_top(area, text * (3.1 if is_narrow else 1.8))
        name = write(
            surface,
            lane.name,
            text * 1.1,
            LANE_COLOURS[index],
            bold=True,
            fit=top.width // (2 - is_narrow),
            topleft=top.topleft,
        )
        corner = (
            (top.left, name.bottom + 2) if is_narrow else (name.right + text, top.top + text * 0.1)
        )
        write(surface, lane.status(), text * 0.95, fit=int(top.right - corner[0]), topleft=corner)
        self._explanation(surface, lane, _cut_bottom(area, text * 4.7))
        if lane.world is None or not lane.has_board:
            self._own_picture(surface, index, tables, area.inflate(0, -text))
            return
        strip, area = _cut_bottom(area, text * 1.9), area.inflate(-6, -4)
        board = self.boards.get(index)
        if board is None or board.grid is not lane.world.grid or board.area != area:
            board = self.boards[index] = Board(lane.world, area)
        if legend := board.draw(surface, tables, self.session.overlays):
            strip.top = min(
                strip.top,
                board.layout.rect.bottom + int(text * 0.4) + 28 * (board.grid.wind is not None),
            )
            panels.legend(surface, strip, legend, text * 0.85)

    def _explanation(self, surface: pygame.Surface, lane: Lane, rect: pygame.Rect) -> None:
        session, text = self.session, self._text
        pygame.draw.rect(surface, style.PANEL, rect, border_radius=6)
        is_readable = session.paused or session.finished or session.speed <= 3 or not session.agents
        hint = "Pause to see the last update with its numbers."
        lines = lane.explanation if is_readable or not self.show_keys else [hint]
        for row, line in enumerate(lines[:3]):
            corner = (rect.left + text * 0.7, rect.top + text * (0.4 + 1.35 * row))
            ink = style.MUTED if line is hint else style.INK
            write(surface, line, text, ink, fit=int(rect.width - text * 1.4), topleft=corner)

    def _own_picture(
        self, surface: pygame.Surface, index: int, tables: Tables, area: pygame.Rect
    ) -> None:
        lane = self.session.lanes[index]
        if isinstance(lane, AgentLane):
            moment = (lane.tally.steps, lane.tally.in_episode, lane.world and lane.world.grid)
            if picture := self._frames[index].picture(moment, area.size):
                surface.blit(picture, picture.get_rect(center=area.center))
                return
        values = (
            Curve(np.zeros(0)) if tables.v is None else Curve(tables.v, np.arange(len(tables.v)))
        )
        panels.chart(
            surface, area, ("State value", "state"), [(values, LANE_COLOURS[index])], self._text
        )

    def _side(
        self, surface: pygame.Surface, side: pygame.Rect, tables: list[Tables], gap: int
    ) -> None:
        lanes, text = self.session.lanes, self._text
        charts: dict[tuple[str, str], list[tuple[Curve, style.Colour]]] = {}
        for lane, colour in zip(lanes, LANE_COLOURS, strict=False):
            for names, curve in lane.curves().items():
                charts.setdefault(names, []).append((curve, colour))
        valued = [
            (lane, shown.q[shown.state])
            for lane, shown in zip(lanes, tables, strict=True)
            if isinstance(lane, AgentLane) and shown.q is not None and shown.state is not None
        ]
        valued = valued if len(lanes) == 1 or not lanes[0].has_board else []
        height = min((side.height + gap) // (len(charts) + len(valued)), text * 20)
        for names, lines in charts.items():
            panels.chart(
                surface,
                _cut_top(side, height).inflate(0, -gap).move(0, -gap // 2),
                names,
                lines,
                text,
            )
        for lane, q in valued:
            title = "Action values here" + f": {lane.name}" * (len(valued) > 1)
            rect = _cut_top(side, height).inflate(0, -gap).move(0, -gap // 2)
            self.action_bars = panels.bars(surface, rect, title, lane.action_names, q, text)


def _cut_top(rect: pygame.Rect, height: float) -> pygame.Rect:
    """Take a strip off `rect`, and return it."""
    strip = pygame.Rect(rect.topleft, (rect.width, height))
    rect.top, rect.height = strip.bottom, max(1, rect.height - strip.height)
    return strip


def _cut_bottom(rect: pygame.Rect, height: float) -> pygame.Rect:
    rect.height = max(1, rect.height - int(height))
    return pygame.Rect(rect.bottomleft, (rect.width, height))
