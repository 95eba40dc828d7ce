"""Draw curves. Only what was measured is drawn, and a long run gets a logarithmic x axis."""

from collections.abc import Sequence

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import Colour, width_of, write
from tabgym.layout.numbers import compact
from tabgym.support.aliases import Array, Floats
from tabgym.viewer.boards.base import write_number
from tabgym.viewer.lanes.lane import Curve
from tabgym.viewer.views.panels import card

POINTS, SAMPLES_PER_POINT = 120, 200
# By the name of the x axis: past this count, the start of a run would be too narrow to see.
LONGEST_LINEAR = {"step": 20_000, "episode": 1000, "sweep": 1000}
# Samples that are more pixels apart than this are not joined.
NEAR = 12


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
    last = max(len(c.y) if c.x is None else c.x.max(initial=0) for c, _ in lines) or 1
    is_log, area = bool(last > LONGEST_LINEAR[names[1]]), plot.inflate(-6, -8)

    def across(x: Array) -> Array:
        share = np.log(np.maximum(x, 1)) / np.log(last) if is_log else x / last
        return np.asarray(area.left + share * area.width)

    for x in across(10.0 ** np.arange(1, np.log10(last))).tolist() if is_log else ():
        pygame.draw.line(surface, style.KEY, (x, plot.top), (x, plot.bottom - 1))
    pygame.draw.rect(surface, style.RULE, plot, 1)
    name, below = names[1] + " (log)" * is_log, plot.move(0, 2)
    write(surface, name, small, style.MUTED, topleft=below.bottomleft)
    thinned = [_thinned(curve, is_log) for curve, _ in lines]
    values = np.concatenate([y for _, y in thinned])
    if np.isnan(values).all():
        return rect
    count = f"{last:,.0f}" if last < 1e6 and not is_log else compact(last)
    room = plot.width - width_of(name, small) - small / 2
    write(surface, count, small, style.MUTED, fit=room, topright=below.bottomright)
    gutter = pygame.Rect(inner.left, plot.top - 2, plot.left - inner.left - 4, plot.height + 4)
    scale = low, high, unit = _scale(values[np.isfinite(values)], lines[0][0].from_zero)
    _label_heights(surface, gutter, values, scale, small)
    # An infinite value, such as the gap of a policy that never ends, goes above all the others.
    top = 0.8 if np.isposinf(values).any() else 1
    for (x, y), (curve, colour) in zip(thinned, lines, strict=True):
        height = (
            np.log1p(y.clip(0) / unit) / np.log1p(high / unit) if unit else (y - low) / (high - low)
        )
        height = np.where(np.isposinf(y), 1, height.clip(0, 1) * top)
        points = np.c_[across(x), area.bottom - height * area.height][~np.isnan(y)]
        _line(surface, points, colour, curve.is_sampled)
    return rect


def _label_heights(
    surface: pygame.Surface,
    gutter: pygame.Rect,
    values: Floats,
    scale: tuple[float, float, float],
    text: float,
) -> None:
    low, high, unit = scale
    top = np.inf if np.isposinf(values).any() else high
    write_number(surface, top, text, gutter.width, colour=style.MUTED, topright=gutter.topright)
    label = "≤" * bool((values < low).any()) + compact(low)
    write(surface, label, text, style.MUTED, fit=gutter.width, bottomright=gutter.bottomright)
    if unit and gutter.height >= text * 3.8:
        write(surface, "log", text, style.MUTED, midright=gutter.midright)


def _line(surface: pygame.Surface, points: Floats, colour: Colour, is_sampled: bool) -> None:
    breaks = np.flatnonzero(is_sampled & (np.diff(points[:, 0]) > NEAR)) + 1
    for piece in np.split(points, breaks):
        if len(piece) > 1:
            pygame.draw.lines(surface, colour, False, piece.tolist(), 2)
        elif len(piece):
            pygame.draw.aacircle(surface, colour, piece[0].tolist(), 2)
    if len(points):
        pygame.draw.aacircle(surface, colour, points[-1].tolist(), 3)


def _scale(values: Floats, from_zero: bool) -> tuple[float, float, float]:
    """The ends of the y axis, and the unit of a logarithmic one; or 0 for a linear one.

    The first few episodes can be a hundred times worse than the rest, and must not flatten them.
    """
    values = values if values.size else np.zeros(1)
    typical, high = float(np.percentile(values, 15)), float(values.max())
    if from_zero:
        least = float(values[values > 0].min(initial=np.inf))
        return 0, high if high > 0 else 1, least if high > 30 * least else 0
    low = max(float(values.min()), 2 * typical - high if typical < high else -np.inf)
    return low, high if high > low else low + 1, 0


def _thinned(curve: Curve, is_log: bool) -> tuple[Array, Array]:
    """At most POINTS trailing means of a bounded sample: a long run draws as fast as a short."""
    count = len(curve.y)
    if curve.x is not None and (curve.is_sampled or count <= POINTS):
        return curve.x, curve.y
    spaced = np.geomspace if is_log and count else np.linspace
    ends = np.unique(spaced(1, count, min(count, POINTS)).round().astype(int))
    if curve.x is not None:
        return curve.x[ends - 1], curve.y[ends - 1]
    widths = np.minimum(1 + ends // 5, min(1 + count // 20, SAMPLES_PER_POINT))[:, None]
    back = np.arange(widths.max(initial=1))
    recent = curve.y[np.maximum(ends[:, None] - 1 - back, 0)]
    return ends, recent.mean(axis=1, where=back < widths)
