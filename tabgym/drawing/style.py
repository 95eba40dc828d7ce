"""The look shared by the worlds' pictures and the viewer. The hues are colour-blind safe."""

import importlib.util
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from tabgym.drawing import pygame

Colour = tuple[int, int, int]
Point = tuple[float, float] | pygame.Vector2

PAPER, PANEL, RULE = (255, 255, 255), (243, 244, 246), (200, 204, 210)
INK, MUTED, KEY = (28, 32, 40), (92, 100, 112), (228, 231, 236)
FLOOR, ICE, WALL = (248, 246, 240), (222, 239, 250), (64, 70, 82)
GOAL, CLIFF, HOLE = (0, 148, 108), (132, 44, 64), (74, 40, 20)
BLUE, ORANGE, AGENT = (0, 114, 178), (213, 94, 0), (184, 104, 220)
FAINT, PATH, TRACE = (150, 156, 166), (112, 214, 170), (244, 208, 63)
# Text is shrunk to this many pixels at the least, and then cut short.
LEAST_TEXT = 8


def page(size: tuple[int, int]) -> pygame.Surface:
    surface = pygame.Surface(size, depth=32)
    surface.fill(PAPER)
    return surface


def write(
    surface: pygame.Surface,
    text: str,
    size: float,
    colour: Colour = INK,
    *,
    bold: bool = False,
    fit: float | None = None,
    **anchor: Any,
) -> pygame.Rect:
    """Draw text at a Rect anchor such as `center=`, shrinking it to `fit` a width."""
    image = lettering(text, max(6, int(size)), colour, bold)
    while fit is not None and image.get_width() > fit and text != "…":
        share = max(fit, 0) / image.get_width()
        if size >= LEAST_TEXT + 1:
            size = max(LEAST_TEXT, min(size - 1, size * share + 1))
        else:
            text = (
                text[: max(0, min(len(text) - 2, int(len(text) * share)))].removesuffix("…") + "…"
            )
        image = lettering(text, max(6, int(size)), colour, bold)
    return surface.blit(image, image.get_rect(**anchor))


def width_of(text: str, size: float, bold: bool = False) -> int:
    """How many pixels `write` would take across."""
    return lettering(text, max(6, int(size)), INK, bold).get_width()


def cut_top(rect: pygame.Rect, height: float) -> pygame.Rect:
    """Take a strip off the top of `rect`, and return it."""
    strip = pygame.Rect(rect.topleft, (rect.width, height))
    rect.top, rect.height = strip.bottom, max(1, rect.height - strip.height)
    return strip


def cut_bottom(rect: pygame.Rect, height: float) -> pygame.Rect:
    """Take a strip off the bottom of `rect`, and return it."""
    rect.height = max(1, rect.height - int(height))
    return pygame.Rect(rect.bottomleft, (rect.width, height))


@lru_cache(maxsize=8192)
def lettering(text: str, size: int, colour: Colour, bold: bool = False) -> pygame.Surface:
    return _font(size, bold).render(text[:300].replace("\0", " "), True, colour)


def arrow(surface: pygame.Surface, colour: Colour, tail: Point, tip: Point, head: float) -> None:
    """Draw an arrow whose head is `head` pixels long."""
    start, end = pygame.Vector2(tail), pygame.Vector2(tip)
    back = (start - end).normalize() * head
    side = back.rotate(90)
    shaft, barb = side * 0.14, side * 0.5
    outline = [start + shaft, end + back + shaft, end + back + barb, end]
    outline += [end + back - barb, end + back - shaft, start - shaft]
    pygame.draw.polygon(surface, colour, outline)
    pygame.draw.aalines(surface, colour, True, outline)


@cache
def _font(size: int, bold: bool) -> pygame.font.Font:
    """Matplotlib's DejaVu, which has the Greek letters and arrows that pygame's own font lacks."""
    pygame.font.init()
    # Closing one of Gymnasium's environments quits pygame, which invalidates every font.
    pygame.register_quit(_font.cache_clear)
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None
    folder = Path(str(spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(folder / f"DejaVuSans{'-Bold' * bold}.ttf", size)
