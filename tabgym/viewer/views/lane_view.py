"""Draw one lane: its heading, its states beside the world's own picture, and its last update."""

from tabgym.drawing import pygame, style
from tabgym.drawing.style import Colour, cut_bottom, cut_top, write
from tabgym.envs.world import World
from tabgym.layout.description import Layout, Place
from tabgym.viewer.boards import Board, Overlays, board_for
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.lanes.lane import Lane, Tables
from tabgym.viewer.views import hovering, panels
from tabgym.viewer.views.frames import Frames

# The shares of the width that the world's own picture takes, at the least and at the most.
LEAST_PICTURE, MOST_PICTURE = 0.28, 0.5
# In pixels: a picture is left out if it, or the columns of a heat map, would be narrower than this.
NARROWEST_PICTURE, ROOMY_COLUMN = 180, 30
# In sizes of text: the height of the last update, and the width of a heading on the left.
EXPLANATION, ASIDE = 4.7, 13


class LaneView:
    """Keeps a lane's board between frames.

    Attributes:
        tables: The numbers that were last drawn.
    """

    def __init__(self, lane: Lane, colour: Colour) -> None:
        self.lane, self.colour, self.tables = lane, colour, Tables()
        self.board: Board | None = None
        self._frames = Frames(lane.env)

    def draw(
        self,
        surface: pygame.Surface,
        area: pygame.Rect,
        text: float,
        overlays: Overlays,
        is_short: bool = False,
    ) -> None:
        """If it `is_short`, the heading and the legend go on the left, to leave all the height."""
        lane, layout, area = self.lane, self.lane.layout, area.copy()
        self.tables = lane.tables()
        if is_short:
            aside = pygame.Rect(area.topleft, (text * ASIDE, area.height))
            area.left, area.width = aside.right, area.width - aside.width
            strip = cut_bottom(aside.inflate(-text / 2, 0).move(-text / 4, 0), text * 2.8)
            self._heading_aside(surface, aside, text)
        else:
            self._heading(surface, area, text)
            strip = None
        if picture := self._room_for_picture(area, layout):
            frame = self._frames.picture(lane.moment, picture.inflate(-text, -text).size)
            surface.blit(frame, frame.get_rect(center=picture.center))
        elif layout is None:
            words = "These observations cannot be laid out, and the world has no picture."
            write(surface, words, text, style.MUTED, fit=area.width, center=area.center)
        if layout:
            self._board(surface, area, layout, text, overlays, strip)

    def place_at(self, point: tuple[int, int]) -> Place | None:
        return self.board.place_at(point, self.lane.page) if self.board else None

    def hint(self, point: tuple[int, int]) -> list[str]:
        """The lines about the state under the mouse."""
        if self.board and (place := self.place_at(point)):
            return hovering.describe(self.lane, self.board.layout, place, self.tables)
        return []

    def _heading(self, surface: pygame.Surface, area: pygame.Rect, text: float) -> None:
        is_narrow = area.width < text * 52
        top = cut_top(area, text * (3.0 if is_narrow else 1.8))
        room = top.width if is_narrow else top.width / 3
        name = write(
            surface,
            self.lane.name,
            text * 1.1,
            self.colour,
            bold=True,
            fit=room,
            topleft=top.topleft,
        )
        left, y = (top.left, name.bottom + 1) if is_narrow else (name.right + text, top.top + 2)
        write(surface, self.lane.status(), text * 0.95, fit=top.right - left, topleft=(left, y))

    def _heading_aside(self, surface: pygame.Surface, area: pygame.Rect, text: float) -> None:
        size, room, lines = text * 0.95, area.width - text / 2, list[str]()
        name = self.lane.name
        y = write(
            surface, name, text * 1.1, self.colour, bold=True, fit=room, topleft=area.topleft
        ).bottom
        for part in self.lane.status().split("   "):
            # Short parts, such as the settings, share a line.
            if (
                lines
                and part[1:2] == lines[-1][1:2] == " "
                and style.width_of(f"{lines[-1]}   {part}", size) < room
            ):
                part = f"{lines.pop()}   {part}"
            lines.append(part)
        for line in lines:
            if y + size * 1.3 <= area.bottom - text * 2.8:
                y = write(surface, line, size, fit=room, topleft=(area.left, y + 2)).bottom

    def explain(
        self,
        surface: pygame.Surface,
        rect: pygame.Rect,
        lines: list[str],
        text: float,
        is_marked: bool,
    ) -> None:
        """Write the last update. If it `is_marked`, a stripe of colour says whose it is."""
        pygame.draw.rect(surface, style.PANEL, rect, border_radius=6)
        if is_marked:
            pygame.draw.rect(
                surface, self.colour, (rect.topleft, (4, rect.height)), border_radius=2
            )
        room = rect.width - text * 1.4
        if len(lines) == 3 and style.width_of(lines[2], style.LEAST_TEXT) > room:
            # The numbers take the rule's line as well, so that their result is not cut off.
            working, _, result = lines[2].rpartition(" = ")
            lines = [lines[0], working, f"= {result}"] if working else lines
        for row, line in enumerate(lines[:3]):
            corner = (rect.left + text * 0.7, rect.top + text * (0.4 + 1.35 * row))
            if line[:1] in "=QV" and style.width_of(line, style.LEAST_TEXT) > room:
                line = line.replace(" ", "")
            write(surface, line, text, fit=room, topleft=corner)

    def _room_for_picture(self, area: pygame.Rect, layout: Layout | None) -> pygame.Rect | None:
        """Take room off the left of `area`, if the picture adds something and does not crowd."""
        lane = self.lane
        if not isinstance(lane, AgentLane) or not self._frames.can_draw:
            return None
        if layout is None:
            return area
        share = MOST_PICTURE if lane.has_growing_table else LEAST_PICTURE
        if layout.kind == "map":
            spare = 1 - layout.shape[1] * area.height / layout.shape[0] / area.width
            share = 0 if isinstance(lane.env.unwrapped, World) else min(MOST_PICTURE, spare)
        elif layout.kind == "heat" and area.width * (1 - share) < ROOMY_COLUMN * layout.shape[1]:
            share = 0
        if share < LEAST_PICTURE or area.width * share < NARROWEST_PICTURE:
            return None
        picture = pygame.Rect(area.topleft, (area.width * share, area.height))
        area.left, area.width = picture.right, area.width - picture.width
        return picture

    def _board(
        self,
        surface: pygame.Surface,
        area: pygame.Rect,
        layout: Layout,
        text: float,
        overlays: Overlays,
        aside: pygame.Rect | None,
    ) -> None:
        page, small = self.lane.page, text * 0.85
        strip = aside or cut_bottom(area, text * 1.8)
        if layout.sliced and layout.panels == 1:
            top = cut_top(area, text * 1.4)
            caption = layout.captions(page)[0]
            write(surface, caption, small, bold=True, fit=top.width, center=top.center)
        if self.board is None or self.board.layout is not layout or self.board.area != area:
            self.board = board_for(layout, area, small)
        if shading := self.board.draw(surface, page, self.tables, overlays):
            if layout.kind == "heat" and overlays.policy and self.tables.greedy is not None:
                shading = shading._replace(title=f"Text: action.  Colour: {shading.title.lower()}")
            if aside:
                title = cut_top(strip, text * 1.2)
                write(surface, shading.title, small, fit=title.width, center=title.center)
                shading = shading._replace(title="")
            else:
                strip.top = min(strip.top, self.board.bottom + int(text * 0.4))
            panels.legend(surface, strip, shading, small)
