"""Show a session in a window, or record it."""

import math
import time

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.window import Window
from tabgym.support.arrays import Array
from tabgym.support.files import FilePath, replacing
from tabgym.viewer.board import RAMP
from tabgym.viewer.screen import LEAST_SIZE, Screen
from tabgym.viewer.session import Session

FRAMES_PER_SECOND = 60
GIF_FRAMES_PER_SECOND, GIF_FRAMES, MAX_GIF_FRAMES = 10, 120, 400


class App:
    """A window. `frame` is one turn of its loop."""

    def __init__(self, session: Session, title: str, size: tuple[int, int] = (1280, 720)) -> None:
        self.session, self.screen = session, Screen(session, title)
        self.window = Window(f"tabgym: {title}", size, LEAST_SIZE)
        self._drawing_seconds = 0.0

    def frame(self, seconds: float) -> None:
        for event in self.window.events():
            if event.type == pygame.KEYDOWN:
                self.session.press(event.key)
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
                shifted = pygame.key.get_mods() & pygame.KMOD_SHIFT
                tools = ("goal" if shifted else "wall", "goal", "hazard")
                self.screen.click(event.pos, tools[event.button - 1])
        self.session.closed |= self.window.closed
        if not self.session.closed:
            # Learning gets what drawing leaves of a frame, less a margin for slow ones.
            spare = 0.7 / FRAMES_PER_SECOND - self._drawing_seconds
            self.session.pass_time(seconds, max(spare, 0.002, self._drawing_seconds / 4))
            began = time.perf_counter()
            for lane in self.session.lanes:
                lane.refresh(wait=False)
            self.screen.draw(self.window.surface())
            self.window.flip()
            self._drawing_seconds = time.perf_counter() - began

    def run(self, close_when_finished: bool) -> None:
        session, clock = self.session, pygame.Clock()
        try:
            while not (session.closed or (close_when_finished and session.finished)):
                self.frame(min(clock.tick(FRAMES_PER_SECOND) / 1000, 0.25))
        finally:
            self.window.close()


def record_gif(
    session: Session,
    title: str,
    path: FilePath,
    size: tuple[int, int],
    speed: float | None,
    to_the_end: bool,
) -> None:
    """Record without a display. With no `speed`, it starts slowly and keeps accelerating."""
    from PIL import Image

    screen, surface = Screen(session, title, show_keys=False), style.page(size)
    images: list[Image.Image] = []
    # With one palette throughout, a frame stores only the pixels that changed.
    palette = Image.new("P", (1, 1))
    palette.putpalette(_gif_colours().tobytes())

    def capture() -> None:
        for lane in session.lanes:
            lane.refresh(wait=True)
        screen.draw(surface)
        image = Image.frombytes("RGB", size, pygame.image.tobytes(surface, "RGB"))
        images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))

    capture()
    rate = GIF_FRAMES_PER_SECOND if speed is None else min(speed, GIF_FRAMES_PER_SECOND)
    while not session.finished and (to_the_end or len(images) < GIF_FRAMES):
        steps = 1.07 ** len(images) if speed is None else min(speed / rate, 1e6)
        if len(images) < MAX_GIF_FRAMES:
            session.advance(int(steps), show_starts=steps < 2)
        while len(images) == MAX_GIF_FRAMES and not session.finished:
            session.advance(100_000)
        capture()
    durations = [min(math.ceil(1000 / rate), 10_000)] * (len(images) - 1) + [2500]
    with replacing(path) as file:
        images[0].save(
            file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0
        )


def _gif_colours() -> Array:
    """The window's own colours, their blends with ink, and a coarse cube for other pictures."""
    named = [value for name, value in vars(style).items() if name.isupper()]
    ramp = RAMP[::8]
    greys = np.linspace(style.INK, style.PAPER, 10)
    cube = np.indices((5, 5, 5)).reshape(3, -1).T * 63.75
    return np.concatenate([named, ramp, ramp[::4] / 2 + greys[0] / 2, greys, cube]).astype(np.uint8)
