"""Charts, bars, legends and lists of keys."""

from collections.abc import Sequence

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import Colour, lettering, write
from tabgym.support.arrays import Array, Floats
from tabgym.viewer.board import Legend
from tabgym.viewer.lane import Curve
from tabgym.viewer.updates import compact, number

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
) -> None:
    inner, small = card(surface, rect, names[0], text), text * 0.82
    plot = pygame.Rect(
        inner.left + small * 4.2, inner.top, inner.width - small * 4.2, inner.height - small * 1.5
    )
    pygame.draw.rect(surface, style.PAPER, plot)
    pygame.draw.rect(surface, style.RULE, plot, 1)
    write(surface, names[1], small, style.MUTED, midtop=plot.move(0, 2).midbottom)
    thinned = [(*_thinned(curve), colour) for curve, colour in lines]
    values = np.concatenate([y for _, y, _ in thinned])
    if not (values := values[np.isfinite(values)]).size:
        return
    low, high, unit = _scale(values, lines[0][0].from_zero)
    last = max(max(x.max(initial=1) for x, _, _ in thinned), 1)
    gutter = pygame.Rect(inner.left, plot.top - 2, plot.left - inner.left - 4, plot.height + 4)
    labels = {"topright": _tick(high), "midright": "log" * bool(unit), "bottomright": _tick(low)}
    for anchor, label in labels.items():
        write(
            surface,
            label,
            small,
            style.MUTED,
            fit=gutter.width,
            **{anchor: getattr(gutter, anchor)},
        )
    write(surface, f"{last:,.0f}", small, style.MUTED, topright=plot.move(0, 2).bottomright)
    area = plot.inflate(-6, -8)
    for x, y, colour in thinned:
        height = (
            np.log1p(y.clip(0) / unit) / np.log1p(high / unit) if unit else (y - low) / (high - low)
        )
        height = height.clip(0, 1)
        points = np.c_[area.left + x / last * area.width, area.bottom - height * area.height]
        listed = points[~np.isnan(y)].tolist()
        if len(listed) > 1:
            pygame.draw.lines(surface, colour, False, listed, 2)
        if listed:
            pygame.draw.aacircle(surface, colour, listed[-1], 3)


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
    every = int(np.ceil(small * 2 / width))
    columns = []
    for index, value in enumerate(q[: inner.width]):
        column = pygame.Rect(inner.left + index * width, inner.top, max(1, width), inner.height)
        columns.append(column)
        if np.isfinite(value):
            tip = zero - height * value / (high - low or 1)
            bar = pygame.Rect(column.left, min(zero, tip), column.width, max(2, abs(zero - tip)))
            colour = style.BLUE if value == known.max() else style.FAINT
            pygame.draw.rect(surface, colour, bar.inflate(-int(width / 4), 0))
            if width > small * 3:
                write(surface, number(value, 3), small, fit=int(width), midtop=column.midtop)
        if index % every == 0:
            ink = style.INK if np.isfinite(value) else style.RULE
            write(
                surface, names[index], text, ink, fit=int(width * every), midbottom=column.midbottom
            )
    return columns


def legend(surface: pygame.Surface, rect: pygame.Rect, shown: Legend, text: float) -> None:
    bar = pygame.Rect(0, 0, min(text * 12, rect.width / 4), text * 0.9)
    bar.midleft = (rect.centerx + int(text * 2), rect.centery)
    surface.blit(
        pygame.transform.scale(pygame.surfarray.make_surface(shown.ramp[:, None]), bar.size), bar
    )
    pygame.draw.rect(surface, style.RULE, bar, 1)
    room = bar.left - rect.left - 6
    write(surface, f"{shown.title}   {shown.low}", text, fit=room, midright=bar.move(-6, 0).midleft)
    write(surface, shown.high, text, midleft=bar.move(6, 0).midright)


def key_list(width: int, keys: Sequence[tuple[str, str, bool]], text: int) -> pygame.Surface:
    """(key, meaning, is on) entries, wrapped to a width."""
    surface, x, y = style.page((width, text * 14)), 0, 0
    for key, meaning, is_on in keys:
        cap = lettering(key, text, style.PAPER if is_on else style.INK, True)
        label = lettering(meaning, text, style.MUTED)
        box = cap.get_rect().inflate(8, 2)
        if x and x + box.width + label.get_width() + 4 > width:
            x, y = 0, y + box.height + 4
        box.topleft = (x, y)
        pygame.draw.rect(surface, style.BLUE if is_on else style.PANEL, box, border_radius=4)
        surface.blit(cap, cap.get_rect(center=box.center))
        x = surface.blit(label, label.get_rect(midleft=box.move(4, 0).midright)).right + text
    return surface.subsurface((0, 0, width, min(box.bottom, surface.get_height())))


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


def _tick(value: float) -> str:
    return compact(value) if abs(value) >= 1 else number(value, 3)


def _thinned(curve: Curve) -> tuple[Array, Array]:
    """At most POINTS trailing means of a bounded sample: a long run draws as fast as a short."""
    count = len(curve.y)
    ends = np.linspace(1, count, min(count, POINTS)).round().astype(int)
    if curve.x is not None:
        return curve.x[ends - 1], curve.y[ends - 1]
    window = np.arange(min(1 + count // 20, SAMPLES_PER_POINT))
    return ends, curve.y[(ends[:, None] - 1 - window) % ends[:, None]].mean(axis=1)
