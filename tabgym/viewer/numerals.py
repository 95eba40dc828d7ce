"""Draw a number. Cutting it short, as other text is, would change its meaning."""

from typing import Any

from tabgym.drawing import pygame, style
from tabgym.envs.layout.numbers import compact


def write_number(
    surface: pygame.Surface, value: float, size: float, room: float, **how: Any
) -> None:
    """Write it with as many digits as have room, or else not at all. `how` is as for `write`."""
    for digits in (3, 2, 1):
        text = compact(value, digits)
        # A character is narrower than 0.7 of its size, so short numbers need no measuring.
        if len(text) * 0.7 * size <= room or style.width_of(text, style.LEAST_TEXT) <= room:
            style.write(surface, text, size, fit=room, **how)
            return
