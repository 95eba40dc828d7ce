"""Windows that share pygame's one event queue, and close without quitting pygame."""

import ctypes
import os
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.support.aliases import Array

_DISPLAY_VARIABLES = {"DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"}
_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_open: "weakref.WeakSet[Window]" = weakref.WeakSet()


def has_display() -> bool:
    """SDL quietly draws to memory if there is no screen. Asking for that counts as a screen."""
    if sys.platform == "linux" and not os.environ.keys() & _DISPLAY_VARIABLES:
        return False  # SDL would only print errors of its own while looking.
    try:
        pygame.display.init()
    except pygame.error:
        return False
    unseen = pygame.display.get_driver() in _UNSEEN_DRIVERS
    return not unseen or "SDL_VIDEODRIVER" in os.environ


def within_the_screen(size: tuple[int, int]) -> tuple[int, int]:
    """Cut a size down to the screen's, if there is a real one."""
    pygame.display.init()
    if pygame.display.get_driver() in _UNSEEN_DRIVERS:
        return size
    width, height = pygame.display.get_desktop_sizes()[0]
    return min(size[0], width), min(size[1], height)


def start_video() -> None:
    """Start SDL's video, which Gymnasium's pictures need, quietly if there is no screen."""
    if not pygame.display.get_init() and not has_display():
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        try:
            pygame.display.init()
        finally:
            del os.environ["SDL_VIDEODRIVER"]


@contextmanager
def if_the_display_fails(rescue: Callable[[], None]) -> Iterator[None]:
    """Call `rescue` if the X server stops or kills the window.

    Xlib then ends the process from C, so that no `finally` runs; only C's exit handlers do.
    """
    if sys.platform != "linux":
        yield
        return
    libc, owner, is_armed = ctypes.CDLL(None), ctypes.c_char(), True
    handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: rescue() if is_armed else None)
    libc["__cxa_atexit"](handler, None, ctypes.byref(owner))
    try:
        yield
    finally:
        is_armed = False
        libc["__cxa_finalize"](ctypes.byref(owner))  # This runs the handler, and removes it.


def pixels(surface: pygame.Surface) -> Array:
    """A copy with shape (height, width, 3)."""
    return np.ascontiguousarray(pygame.surfarray.pixels3d(surface).swapaxes(0, 1))


class Window:
    """A resizable window. `closed` becomes true when its close button is pressed."""

    def __init__(self, title: str, size: tuple[int, int], least: tuple[int, int] = (1, 1)) -> None:
        self.title, self.size, self.least, self.closed = title, size, least, False
        self._window: pygame.Window | None = None
        self._inbox: list[pygame.Event] = []
        self._due = 0.0
        _open.add(self)

    def surface(self) -> pygame.Surface:
        """What to draw on before `flip`."""
        if self._window is None:
            pygame.display.init()
            if pygame.display.get_driver() == "x11":
                # Shared memory is faster than OpenGL for this, above all with no graphics card.
                os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
            # Closing one of Gymnasium's environments quits pygame; the window then opens again.
            pygame.register_quit(self._destroy)
            self._window = pygame.Window(self.title, self.size, resizable=True)
            self._window.minimum_size = self.least
        surface = self._window.get_surface()
        self.size = surface.get_size()
        return surface

    def flip(self) -> None:
        if self._window is not None:
            self._window.flip()

    def events(self) -> list[pygame.Event]:
        """Return this window's events, and hand the others' to them."""
        self.surface()
        for event in pygame.event.get():
            source = getattr(event, "window", None)
            owners = [w for w in _open if w._window is source] if source is not None else [self]
            for owner in owners:
                if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                    owner.close()
                owner._inbox = [*owner._inbox[-255:], event]
        events, self._inbox = self._inbox, []
        return events

    def hold(self, picture: pygame.Surface, seconds: float) -> None:
        """Show a picture, staying responsive until `seconds` after the last one. Esc closes it."""
        while not self.closed:
            surface = self.surface()
            fitted = picture.get_rect().fit(surface.get_rect())
            surface.fill(style.PAPER)
            surface.blit(pygame.transform.smoothscale(picture, fitted.size), fitted)
            self.flip()
            if any(x.type == pygame.KEYDOWN and x.key == pygame.K_ESCAPE for x in self.events()):
                self.close()
            if (left := self._due - time.monotonic()) <= 0:
                break
            time.sleep(min(left, 0.03))
        self._due = time.monotonic() + seconds

    def close(self) -> None:
        self.closed = True
        self._destroy()

    def _destroy(self) -> None:
        if self._window is not None:
            self._window.destroy()
        self._window = None
