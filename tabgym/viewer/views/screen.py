"""Lay out and draw a session, and work whatever lies under the mouse."""

import math
from collections.abc import Callable
from functools import partial

from tabgym.drawing import pygame, style
from tabgym.drawing.style import cut_bottom, cut_top, write
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.lanes.lane import Curve
from tabgym.viewer.session import Session
from tabgym.viewer.views import panels
from tabgym.viewer.views.charts import chart
from tabgym.viewer.views.lane_view import ASIDE, EXPLANATION, LaneView
from tabgym.viewer.views.redraw_cache import RedrawCache
from tabgym.viewer.views.toolbar import Point, Toolbar

LANE_COLOURS = (style.BLUE, style.ORANGE)
LEAST_SIZE = (640, 480)
TOO_FAST = "Pause to see the last update with its numbers."
REPLAYING = "It is replaying its greedy policy, and is not learning."
# The least and the greatest height of a chart, in sizes of text.
SHORTEST_CHART, TALLEST_CHART = 8, 20


class Screen:
    """A heading, the lanes with charts on their right, and the controls unless it is recorded.

    Attributes:
        mouse: Where the mouse is, if it is in the window.
    """

    def __init__(self, session: Session, title: str, is_recorded: bool = False) -> None:
        self.session, self.title, self.is_recorded = session, title, is_recorded
        self.views = list(map(LaneView, session.lanes, LANE_COLOURS))
        self.toolbar = Toolbar(session)
        self.action_bars: list[pygame.Rect] = []
        self.mouse: Point | None = None
        self._turns = RedrawCache()

    def draw(self, surface: pygame.Surface) -> None:
        session, (width, height) = self.session, surface.get_size()
        text = max(12, 16 * min(width / 1280, height / 720))
        gap = int(text * 0.8)
        surface.fill(style.PAPER)
        body = surface.get_rect().inflate(-2 * gap, -2 * gap)
        self._heading(surface, cut_top(body, text * 2.1), text)
        self._turns.begin_frame((width, height), session.is_racing and not self.is_recorded)
        if not self.is_recorded:
            paint = partial(self.toolbar.draw, surface, body, text)
            toolbar = self._turns.draw(surface, (0, 0), paint)
            body.height = toolbar.top - body.top
        side = pygame.Rect(0, body.top, min(text * 19, body.width * 0.28), body.height)
        side.right, body.width = body.right, body.width - side.width - gap
        is_readable = session.paused or session.finished or session.speed <= 3 or not session.agents
        is_stacked = self._is_stacked(body, gap, text)
        notes = _columns(cut_bottom(body, text * EXPLANATION), len(self.views), gap)
        areas = _rows(body, gap) if is_stacked else _columns(body, len(self.views), gap)
        for view, area, note in zip(self.views, areas, notes, strict=True):
            lane = view.lane
            lines = lane.explanation if is_readable or self.is_recorded else [TOO_FAST]
            if isinstance(lane, AgentLane) and not lane.learn:
                lines = [*lane.explanation, REPLAYING]
            view.draw(surface, area, text, session.overlays, is_stacked)
            view.explain(surface, note, lines, text, is_marked=is_stacked)
        self._side(surface, side, gap, text)
        self._mouse(surface, text)

    def click(self, point: Point, tool: str) -> None:
        """Work a control, take an action, or apply a tool of `Session.edit` to a cell."""
        session = self.session
        session.finish_typing(is_kept=False)
        if self.toolbar.click(point):
            return
        for view in self.views:
            if view.board and view.board.layout.grid and (place := view.place_at(point)):
                session.edit((place.row, place.column), tool)
        for action, column in enumerate(self.action_bars):
            if session.driving and column.collidepoint(point):
                session.drive(action)

    def _heading(self, surface: pygame.Surface, rect: pygame.Rect, text: float) -> None:
        """A notice takes the room of the title if it needs it."""
        session, left = self.session, rect.left
        middle = rect.top + int(text * 0.8)
        pace = f"{session.speed:,g} {'steps' if session.agents else 'sweeps'}/s"
        pace = "top speed" if session.speed == math.inf else pace
        if session.finished:
            pace = "finished"
        elif session.paused:
            pace = "your move" if session.driving else "paused"
        pace = "" if self.is_recorded else pace
        right = write(surface, pace, text, style.MUTED, midright=(rect.right, middle)).left - text
        if style.width_of(session.notice, text) < rect.width / 2:
            room = (right - left) * (0.4 if session.notice else 1)
            title = write(
                surface, self.title, text * 1.3, bold=True, fit=room, midleft=(left, middle)
            )
            left = title.right + int(text)
        write(surface, session.notice, text, style.ORANGE, fit=right - left, midleft=(left, middle))

    def _is_stacked(self, body: pygame.Rect, gap: int, text: float) -> bool:
        """Two lanes go beside or above one another, whichever makes their cells larger."""
        layout = self.views[0].lane.layout
        if len(self.views) == 1 or not (layout and layout.rows):
            return False
        (rows, columns), height = layout.shape, body.height - text * EXPLANATION
        beside = min((body.width - gap) / 2 / columns, (height - text * 4.8) / rows)
        axes = text * 4 * (layout.grid is None)
        above = min((body.width - text * ASIDE) / columns, (height / 2 - gap - axes) / rows)
        return above > beside

    def _side(self, surface: pygame.Surface, side: pygame.Rect, gap: int, text: float) -> None:
        """The charts, and below them a lone agent's action values in its present state."""
        charts: dict[tuple[str, str], list[tuple[Curve, style.Colour]]] = {}
        for view in self.views:
            for names, curve in view.lane.curves().items():
                charts.setdefault(names, []).append((curve, view.colour))
        tables = self.views[0].tables
        has_bars = len(self.views) == 1 and tables.q is not None and tables.state is not None
        count = min(len(charts) + has_bars, int((side.height + gap) // (text * SHORTEST_CHART)))
        height = min((side.height + gap) // count, text * TALLEST_CHART)
        cards = [
            pygame.Rect(side.left, side.top + index * height, side.width, height - gap)
            for index in range(count)
        ]
        paints: list[Callable[..., pygame.Rect]]
        paints = [partial(chart, names=x, lines=lines) for x, lines in charts.items()]
        paints = paints[: count - has_bars] + [self._action_values] * has_bars
        for turn, (card, paint) in enumerate(zip(cards, paints, strict=True), 1):
            self._turns.draw(surface, (turn, count), partial(paint, surface, card, text=text))

    def _action_values(
        self, surface: pygame.Surface, card: pygame.Rect, text: float
    ) -> pygame.Rect:
        tables, names = self.views[0].tables, self.session.agents[0].action_names
        assert tables.q is not None
        q = tables.q[tables.state]
        self.action_bars = panels.bars(surface, card, "Action values here", names, q, text)
        return card

    def _mouse(self, surface: pygame.Surface, text: float) -> None:
        """Outline the cell whose reward is being typed, or else describe what the mouse is on."""
        if typing := self.session.typing:
            for board in filter(None, (view.board for view in self.views)):
                pygame.draw.rect(surface, style.ORANGE, board.cells.box(*typing[0]), 4)
        elif self.mouse:
            hints = [view.hint(self.mouse) for view in self.views]
            for lines in filter(None, [self.toolbar.hint(self.mouse), *hints]):
                panels.tooltip(surface, self.mouse, lines, text * 0.85)


def _columns(rect: pygame.Rect, count: int, gap: int) -> list[pygame.Rect]:
    first = pygame.Rect(rect.topleft, ((rect.width + gap) // count - gap, rect.height))
    return [first.move(index * (first.width + gap), 0) for index in range(count)]


def _rows(rect: pygame.Rect, gap: int) -> list[pygame.Rect]:
    first = pygame.Rect(rect.topleft, (rect.width, (rect.height - gap) // 2))
    return [first, first.move(0, first.height + gap // 2)]
