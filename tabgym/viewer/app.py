"""Show a session in a window."""

import sys
import time

from tabgym.drawing import pygame, style
from tabgym.drawing.window import Window, within_the_screen
from tabgym.viewer import controls
from tabgym.viewer.session import Session
from tabgym.viewer.views.screen import LEAST_SIZE, Screen

SIZE, FRAMES_PER_SECOND = (1280, 720), 60
# Drawing and learning aim for this share of a frame, which leaves a margin for slow frames.
BUSY_SHARE = 0.5
# In seconds: how long the threads that compile and grade may keep a frame waiting at a time.
LONGEST_WAIT = 0.0002


class App:
    """A window. `frame` is one turn of its loop."""

    def __init__(self, session: Session, title: str, size: tuple[int, int] | None = None) -> None:
        self.session, self.screen = session, Screen(session, title)
        self.window = Window(f"tabgym: {title}", size or within_the_screen(SIZE), LEAST_SIZE)
        self._drawing_seconds = 0.0
        for lane in session.lanes:
            lane.remember_start()

    def frame(self, seconds: float) -> None:
        """Take the input, let `seconds` pass, and draw."""
        usual = sys.getswitchinterval()
        sys.setswitchinterval(LONGEST_WAIT)
        try:
            self._frame(seconds)
        finally:
            sys.setswitchinterval(usual)

    def _frame(self, seconds: float) -> None:
        for event in self.window.events():
            self._handle(event)
        self.session.closed |= self.window.closed
        if not self.session.closed:
            spare = BUSY_SHARE / FRAMES_PER_SECOND - self._drawing_seconds
            self.session.pass_time(seconds, max(spare, 0.002, self._drawing_seconds / 4))
            began = time.perf_counter()
            for lane in self.session.lanes:
                lane.refresh(wait=False)
            self._draw()
            self._drawing_seconds = time.perf_counter() - began

    def run(self, close_when_finished: bool) -> None:
        session, clock = self.session, pygame.Clock()
        try:
            while not (session.closed or (close_when_finished and session.finished)):
                self.frame(min(clock.tick(FRAMES_PER_SECOND) / 1000, 0.25))
        finally:
            self.window.close()

    def _draw(self) -> None:
        surface, zoom = self.window.surface(), self._zoom()
        if zoom == 1:
            self.screen.draw(surface)
        else:
            page = style.page(self._on_page(self.window.size))
            self.screen.draw(page)
            surface.blit(pygame.transform.smoothscale(page, self.window.size))
        self.window.flip()

    def _zoom(self) -> float:
        """Some window managers ignore the least size. The picture is then shrunk to fit."""
        needed = (
            least / max(size, 1) for least, size in zip(LEAST_SIZE, self.window.size, strict=True)
        )
        return max(1, *needed)

    def _on_page(self, point: tuple[int, int]) -> tuple[int, int]:
        zoom = self._zoom()
        return round(point[0] * zoom), round(point[1] * zoom)

    def _handle(self, event: pygame.Event) -> None:
        screen = self.screen
        if event.type == pygame.KEYDOWN:
            controls.press(self.session, pygame.key.name(event.key), event.dict.get("unicode", ""))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            screen.click(self._on_page(event.pos), _tool(event.button))
        elif event.type == pygame.MOUSEBUTTONUP:
            screen.toolbar.release()
        elif event.type == pygame.MOUSEMOTION:
            screen.mouse = self._on_page(event.pos)
            screen.toolbar.drag(screen.mouse)
        elif event.type == pygame.WINDOWLEAVE:
            screen.mouse = None


def _tool(button: int) -> str:
    held = pygame.key.get_mods()
    if held & pygame.KMOD_CTRL:
        return "reward"
    if button == pygame.BUTTON_RIGHT:
        return "hazard"
    return "goal" if held & pygame.KMOD_SHIFT or button == pygame.BUTTON_MIDDLE else "wall"
