"""Record a session as a GIF, with no display."""

import math
from typing import IO

import numpy as np
from PIL import Image

from tabgym.drawing import pygame, style
from tabgym.layout.scale import RAMP
from tabgym.support.aliases import Array
from tabgym.support.files import FilePath, replacing, write_or_rescue
from tabgym.viewer.session import Session
from tabgym.viewer.views.screen import Screen

FRAMES_PER_SECOND, FRAMES, MOST_FRAMES = 10, 120, 400


class Film:
    """Frames that share one palette, so that each stores only the pixels that changed."""

    def __init__(self) -> None:
        self.frames: list[Image.Image] = []
        self._palette = Image.new("P", (1, 1))
        self._palette.putpalette(_colours().tobytes())

    def add(self, surface: pygame.Surface) -> None:
        image = Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))
        self.frames.append(image.quantize(palette=self._palette, dither=Image.Dither.NONE))

    def write(self, file: IO[bytes], frames_per_second: float) -> None:
        """Write a GIF that rests on its last frame, and then repeats."""
        first, *rest = self.frames
        durations = [min(math.ceil(1000 / frames_per_second), 10_000)] * len(rest) + [2500]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def record_gif(
    session: Session,
    title: str,
    path: FilePath,
    size: tuple[int, int],
    speed: float | None,
    to_the_end: bool,
) -> None:
    """With no `speed`, the recording starts slowly and keeps accelerating."""
    screen, surface, film = Screen(session, title, is_recorded=True), style.page(size), Film()

    def capture() -> None:
        for lane in session.lanes:
            lane.refresh(wait=True)
        screen.draw(surface)
        film.add(surface)

    capture()
    rate = FRAMES_PER_SECOND if speed is None else min(speed, FRAMES_PER_SECOND)
    while not session.finished and (to_the_end or len(film.frames) < FRAMES):
        steps = 1.07 ** len(film.frames) if speed is None else min(speed / rate, 1e6)
        if len(film.frames) < MOST_FRAMES:
            session.advance(int(steps), show_starts=steps < 2)
        while len(film.frames) == MOST_FRAMES and not session.finished:
            session.advance(100_000)
        capture()

    def write(place: FilePath) -> None:
        with replacing(place) as file:
            film.write(file, rate)

    write_or_rescue(path, write)


def _colours() -> Array:
    """The window's own colours, their blends with ink, and a coarse cube for other pictures."""
    named = [value for name, value in vars(style).items() if name.isupper() and np.ndim(value)]
    ramp = RAMP[[*range(0, 127, 6), *range(127, 255, 6), 254]]
    greys = np.linspace(style.INK, style.PAPER, 14)
    cube = np.indices((5, 5, 5)).reshape(3, -1).T * 63.75
    return np.concatenate([named, ramp, ramp[::3] / 2 + greys[0] / 2, greys, cube]).astype(np.uint8)
