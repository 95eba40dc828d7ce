"""Charts, bars, legends and notes."""

from collections.abc import Sequence

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import Colour, width_of, write
from tabgym.layout.numbers import compact
from tabgym.support.aliases import Array, Floats
from tabgym.viewer.boards import Shading
from tabgym.viewer.boards.base import write_number
from tabgym.viewer.lanes.lane import Curve

POINTS, SAMPLES_PER_POINT = 120, 200


def card(surface: pygame.Surface, rect: pygame.Rect, title: str, text: float) -> pygame.Rect:
    """Draw a titled background, and return the room inside it."""
    pygame.draw.rect(surface, style.PANEL, rect, border_radius=6)
    inner = rect.inflate(-text * 1.2, -text * 0.8)
    write(surface, title, text, bold=True, fit=inner.width, topleft=inner.topleft)
    top = int(text * 1.7)
    return pygame.Rect(inner.left, inner.top + top, inner.width, max(1, inner.height - top))


def chart(
    surface: pygame.Surface,
    rect: pygame.Rect,
    names: tuple[str, str],
    lines: Sequence[tuple[Curve, Colour]],
    text: float,
) -> pygame.Rect:
    """Draw lines on a card whose title and x axis have these names, and return its `rect`."""
    inner, small = card(surface, rect, names[0], text), text * 0.82
    plot = pygame.Rect(
        inner.left + small * 4.2, inner.top, inner.width - small * 4.2, inner.height - small * 1.5
    )
    pygame.draw.rect(surface, style.PAPER, plot)
    pygame.draw.rect(surface, style.RULE, plot, 1)
    write(surface, names[1], small, style.MUTED, topleft=plot.move(0, 2).bottomleft)
    thinned = [(*_thinned(curve), colour) for curve, colour in lines]
    values = np.concatenate([y for _, y, _ in thinned])
    if np.isnan(values).all():
        return rect
    finite = values[np.isfinite(values)]
    low, high, unit = _scale(finite if finite.size else np.zeros(1), lines[0][0].from_zero)
    last = max(max(x.max(initial=1) for x, _, _ in thinned), 1)
    gutter = pygame.Rect(inner.left, plot.top - 2, plot.left - inner.left - 4, plot.height + 4)
    # An infinite value, such as the gap of a policy that never ends, goes above all the others.
    is_endless = any(np.isposinf(y).any() for _, y, _ in thinned)
    for end, anchor in ((np.inf if is_endless else high, "topright"), (low, "bottomright")):
        where = {anchor: getattr(gutter, anchor)}
        write_number(surface, end, small, gutter.width, colour=style.MUTED, **where)
    if unit and gutter.height >= small * 3.8:
        write(surface, "log", small, style.MUTED, midright=gutter.midright)
    room, corner = plot.width - width_of(names[1], small) - small, plot.move(0, 2).bottomright
    count = f"{last:,.0f}" if last < 1e6 else compact(last)
    write(surface, count, small, style.MUTED, fit=room, topright=corner)
    area = plot.inflate(-6, -8)
    for x, y, colour in thinned:
        height = (
            np.log1p(y.clip(0) / unit) / np.log1p(high / unit) if unit else (y - low) / (high - low)
        )
        height = np.where(np.isposinf(y), 1, height.clip(0, 1) * (0.8 if is_endless else 1))
        points = np.c_[area.left + x / last * area.width, area.bottom - height * area.height]
        listed = points[~np.isnan(y)].tolist()
        if len(listed) > 1:
            pygame.draw.lines(surface, colour, False, listed, 2)
        if listed:
            pygame.draw.aacircle(surface, colour, listed[-1], 3)
    return rect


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
    before, after = f"{shading.title}    {low}", width_of(high, text) + 6
    bar = pygame.Rect(0, 0, min(text * 12, rect.width / 4), text * 1.1)
    room = min(width_of(before, text) + 6, rect.width - bar.width - after)
    bar.midleft = (rect.centerx + (room - bar.width - after) // 2, rect.centery)
    ramp = pygame.surfarray.make_surface(scale.ramp()[:, None])
    surface.blit(pygame.transform.scale(ramp, bar.size), bar)
    pygame.draw.rect(surface, style.RULE, bar, 1)
    label = write(surface, low, text, midright=bar.move(-6, 0).midleft)
    right = label.left - text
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


def _scale(values: Floats, from_zero: bool) -> tuple[float, float, float]:
    """The ends of the y axis, and the unit of a logarithmic one; or 0 for a linear one.

    The first few episodes can be a hundred times worse than the rest, and must not flatten them.
    """
    typical, high = float(np.percentile(values, 15)), float(values.max())
    if from_zero:
        least = float(values[values > 0].min(initial=np.inf))
        return 0, high if high > 0 else 1, least if high > 30 * least else 0
    low = max(float(values.min()), 2 * typical - high if typical < high else -np.inf)
    return low, high if high > low else low + 1, 0


def _thinned(curve: Curve) -> tuple[Array, Array]:
    """At most POINTS trailing means of a bounded sample: a long run draws as fast as a short."""
    count = len(curve.y)
    ends = np.linspace(1, count, min(count, POINTS)).round().astype(int)
    if curve.x is not None:
        return curve.x[ends - 1], curve.y[ends - 1]
    window = np.arange(min(1 + count // 20, SAMPLES_PER_POINT))
    return ends, curve.y[(ends[:, None] - 1 - window) % ends[:, None]].mean(axis=1)
