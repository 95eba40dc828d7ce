"""Cards, bars, legends and notes."""

from collections.abc import Sequence

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import width_of, write
from tabgym.layout.numbers import compact
from tabgym.support.aliases import Floats
from tabgym.viewer.boards import Shading
from tabgym.viewer.boards.base import write_number


def card(surface: pygame.Surface, rect: pygame.Rect, title: str, text: float) -> pygame.Rect:
    """Draw a titled background, and return the room inside it."""
    pygame.draw.rect(surface, style.PANEL, rect, border_radius=6)
    inner = rect.inflate(-text * 1.2, -text * 0.8)
    write(surface, title, text, bold=True, fit=inner.width, topleft=inner.topleft)
    top = int(text * 1.7)
    return pygame.Rect(inner.left, inner.top + top, inner.width, max(1, inner.height - top))


def bars(
    surface: pygame.Surface,
    rect: pygame.Rect,
    title: str,
    names: Sequence[str],
    q: Floats,
    text: float,
) -> list[pygame.Rect]:
    """A bar for each action, the best in blue. NaN means masked. Returns each one's column."""
    inner, small = card(surface, rect, title, text), text * 0.82
    width, known = inner.width / len(q), q[np.isfinite(q)]
    low, high = min(known.min(initial=0), 0), max(known.max(initial=0), 0)
    top, height = inner.top + small * 1.4, max(1, inner.height - small * 3.2)
    zero = top + height * (high / (high - low) if high > low else 1)
    every = int(np.ceil(small * 1.6 / width))
    columns = []
    for index, value in enumerate(q[: inner.width]):
        column = pygame.Rect(inner.left + index * width, inner.top, max(1, width), inner.height)
        columns.append(column)
        if np.isfinite(value):
            tip = zero - height * value / (high - low or 1)
            bar = pygame.Rect(column.left, min(zero, tip), column.width, max(2, abs(zero - tip)))
            colour = style.BLUE if value == known.max() else style.FAINT
            pygame.draw.rect(surface, colour, bar.inflate(-int(width / 4), 0))
            write_number(surface, value, small, width - 3, midtop=column.midtop)
        if index % every == 0:
            ink = style.INK if np.isfinite(value) else style.RULE
            room = min(width * every, 2 * (rect.right - column.centerx)) - 2
            write(surface, names[index], text, ink, fit=room, midbottom=column.midbottom)
    return columns


def legend(surface: pygame.Surface, rect: pygame.Rect, shading: Shading, text: float) -> None:
    """The title, and the colours between the ends of their scale."""
    scale = shading.scale
    low, high = "≤ " * scale.is_clipped + compact(scale.low), compact(scale.high)
    before, after = f"{shading.title}    {low}".lstrip(), width_of(high, text) + 6
    bar = pygame.Rect(0, 0, min(text * 12, rect.width / 4), text * 1.1)
    room = min(width_of(before, text) + 6, rect.width - bar.width - after)
    bar.midleft = (rect.centerx + (room - bar.width - after) // 2, rect.centery)
    ramp = pygame.surfarray.make_surface(scale.ramp()[:, None])
    surface.blit(pygame.transform.scale(ramp, bar.size), bar)
    pygame.draw.rect(surface, style.RULE, bar, 1)
    label = write(surface, low, text, midright=bar.move(-6, 0).midleft)
    right = label.left - text
    if shading.title:
        write(surface, shading.title, text, fit=right - rect.left, midright=(right, bar.centery))
    write(surface, high, text, midleft=bar.move(6, 0).midright)
    if scale.low < 0 < scale.high:
        zero = bar.left + bar.width * scale.low / (scale.low - scale.high)
        if bar.left + text / 2 < zero < bar.right - text / 2:
            write(surface, "0", text * 0.9, style.MUTED, center=(zero, bar.centery))


def tooltip(
    surface: pygame.Surface, point: tuple[int, int], lines: Sequence[str], text: float
) -> None:
    """A note beside the mouse, whose first line is bold."""
    page, pitch = surface.get_rect(), int(text * 1.3)
    room = min(page.width / 2, max(width_of(line, text, bold=True) for line in lines))
    box = pygame.Rect(point[0] + 16, point[1] + 16, room + text, pitch * len(lines) + text * 0.7)
    if box.right > page.right:
        box.right = point[0] - 12
    box.clamp_ip(page)
    pygame.draw.rect(surface, style.INK, box, border_radius=5)
    for row, line in enumerate(lines):
        corner = (box.left + text / 2, box.top + text * 0.35 + row * pitch)
        write(surface, line, text, style.PAPER, bold=row == 0, fit=room, topleft=corner)
