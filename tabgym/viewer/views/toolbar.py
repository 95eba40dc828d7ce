"""Draw the controls along the bottom of the window, and work them with the mouse."""

from collections.abc import Sequence

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import cut_bottom, width_of, write
from tabgym.viewer import controls
from tabgym.viewer.controls import Button, Slider
from tabgym.viewer.session import Session

Point = tuple[int, int]
# The height of the main row, in sizes of text.
MAIN_HEIGHT = 2.1


class Toolbar:
    """A row of buttons and sliders, over the small buttons, which wrap.

    Attributes:
        buttons, tracks: Where each button, and the track of each slider, was last drawn.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.buttons: list[tuple[pygame.Rect, Button]] = []
        self.tracks: list[tuple[pygame.Rect, Slider]] = []
        self._dragged: int | None = None

    def draw(self, surface: pygame.Surface, body: pygame.Rect, text: float) -> pygame.Rect:
        """Draw along the bottom of `body`, and return the strip of the window that it takes."""
        self.buttons, self.tracks, body = [], [], body.copy()
        self._small_buttons(surface, body, controls.small_buttons(self.session), text * 0.85)
        row = cut_bottom(body, text * MAIN_HEIGHT)
        cut_bottom(body, text * 0.6)
        for button in controls.main_buttons(self.session):
            # Pause and Play take the same room, so that nothing moves under the mouse.
            widest = "Agent plays" if self.session.driving and button.is_on else "Evaluate"
            box = pygame.Rect(row.topleft, (width_of(widest, text) + text * 0.9, row.height))
            self._key(surface, box, button.label, button.is_on, text)
            self.buttons.append((box, button))
            row.left, row.width = box.right + 4, row.width - box.width - 4
        sliders = controls.sliders(self.session)
        width = min(row.width / len(sliders), text * 17)
        for index, slider in enumerate(sliders):
            box = pygame.Rect(row.left + index * width, row.top, width, row.height)
            self._slider(surface, box.inflate(-text * 1.2, 0).move(text * 0.4, 0), slider, text)
        return pygame.Rect(0, body.bottom, surface.get_width(), surface.get_height() - body.bottom)

    def click(self, point: Point) -> bool:
        """Work whatever is under the mouse, and return whether there was anything."""
        for box, button in self.buttons:
            if button.press and box.collidepoint(point):
                button.press()
                return True
        self._dragged = self._slider_at(point)
        self.drag(point)
        return self._dragged is not None

    def drag(self, point: Point) -> None:
        """Move the slider that is held to the nearest level."""
        if self._dragged is not None and self._dragged < len(self.tracks):
            track, slider = self.tracks[self._dragged]
            share = min(1, max(0, (point[0] - track.left) / track.width))
            if (level := slider.levels[round(share * (len(slider.levels) - 1))]) != slider.value:
                slider.set(level)

    def release(self) -> None:
        self._dragged = None

    def hint(self, point: Point) -> list[str]:
        """The keys of the control under the mouse, unless they are written on it."""
        if (index := self._slider_at(point)) is not None and self._dragged is None:
            return ["Keys: {} and {}".format(*self.tracks[index][1].keys)]
        main = controls.main_buttons(self.session)
        under = (x for box, x in self.buttons if box.collidepoint(point) and x in main)
        return [f"Key: {button.cap}" for button in under]

    def _slider_at(self, point: Point) -> int | None:
        boxes = (track.inflate(14, 22) for track, _ in self.tracks)
        return next((index for index, box in enumerate(boxes) if box.collidepoint(point)), None)

    def _small_buttons(
        self, surface: pygame.Surface, body: pygame.Rect, buttons: Sequence[Button], text: float
    ) -> None:
        pitch, x, y, placed = int(text * 1.65), 0.0, 0, []
        for button in buttons:
            cap = width_of(button.cap, text, bold=True) + 8
            width = cap + 4 + width_of(button.label, text)
            if x and x + width > body.width:
                x, y = 0, y + pitch
            placed.append((pygame.Rect(x, y, width, pitch - 3), cap))
            x += width + text * 0.8
        area = cut_bottom(body, y + pitch + 3).move(0, 6)
        for button, (box, cap) in zip(buttons, placed, strict=True):
            box.move_ip(area.topleft)
            key = pygame.Rect(box.topleft, (cap, box.height))
            self._key(surface, key, button.cap, button.is_on, text, bold=True)
            write(surface, button.label, text, style.MUTED, midright=box.midright)
            self.buttons.append((box, button))

    def _key(
        self,
        surface: pygame.Surface,
        box: pygame.Rect,
        label: str,
        is_on: bool,
        text: float,
        bold: bool = False,
    ) -> None:
        pygame.draw.rect(surface, style.BLUE if is_on else style.KEY, box, border_radius=4)
        write(
            surface, label, text, style.PAPER if is_on else style.INK, bold=bold, center=box.center
        )

    def _slider(
        self, surface: pygame.Surface, box: pygame.Rect, slider: Slider, text: float
    ) -> None:
        """Its name and reading lie above its track."""
        size = text * 0.9
        name = write(surface, slider.label, size, style.MUTED, topleft=box.move(0, -3).topleft)
        room, corner = box.right - name.right - 4, box.move(0, -3).topright
        write(surface, slider.reading, size, bold=True, fit=room, topright=corner)
        track = pygame.Rect(box.left, box.bottom - text * 0.5, box.width, 4)
        levels = np.minimum(slider.levels, 1e7)
        share = np.interp(slider.value, levels, np.linspace(0, 1, len(levels)))
        knob = track.left + int(share * track.width)
        pygame.draw.rect(surface, style.RULE, track, border_radius=2)
        surface.fill(style.BLUE, (track.topleft, (knob - track.left, track.height)))
        pygame.draw.aacircle(surface, style.BLUE, (knob, track.centery), text * 0.42)
        self.tracks.append((track, slider))
