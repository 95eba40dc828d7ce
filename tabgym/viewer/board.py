"""A grid with an agent's tables drawn over it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import arrow, write
from tabgym.envs.grid.description import Cell
from tabgym.envs.grid.picture import DETAILED, GridLayout
from tabgym.envs.grid.world import GridWorld
from tabgym.support.arrays import Array, Bools, Floats
from tabgym.viewer.lane import Tables
from tabgym.viewer.updates import compact

SHADINGS = {
    "values": "State value",
    "q": "Action value",
    "visits": "Visits",
    "error": "Value minus exact value",
    "none": "",
}
# Orange to blue, and light enough throughout for dark text.
RAMP = np.stack(
    [
        np.interp(np.arange(256), (0, 128, 255), stops)
        for stops in zip((236, 140, 52), (250, 247, 238), (86, 160, 222), strict=True)
    ],
    axis=1,
).astype(np.uint8)


# The smallest cells that have room for one number, and for one an action.
LABELLED_SIZES = {1: 40, 2: 72}


@dataclass
class Overlays:
    """What is drawn. `shading` is a key of SHADINGS."""

    shading: str = "values"
    arrows: bool = True
    path: bool = True
    traces: bool = True
    planning: bool = True


class Legend(NamedTuple):
    title: str
    low: str
    high: str
    ramp: Array


class Board:
    """Keeps what does not change between frames for one layout and size."""

    def __init__(self, world: GridWorld, area: pygame.Rect) -> None:
        self.world, self.grid, self.area = world, world.grid, area
        self.layout = GridLayout(self.grid, area)
        self.plain, self.walkable = self.layout.colours(), self.grid.walkable.ravel()
        self.marks = pygame.Surface(area.inflate(8, 8).size, pygame.SRCALPHA)
        GridLayout(self.grid, pygame.Rect((4, 4), area.size)).mark(self.marks)
        self.marks.set_alpha(255, pygame.RLEACCEL)
        self.corners = np.array(
            [
                self.layout.box(s).topleft
                for s in range(len(self.plain) * (self.layout.size >= DETAILED))
            ]
        )
        self._sectors: Array | None = None

    def draw(self, surface: pygame.Surface, tables: Tables, overlays: Overlays) -> Legend | None:
        """Return the legend, or None if nothing is shaded."""
        numbers = self._numbers(tables, overlays.shading)
        legend = self._shade(surface, numbers, overlays.shading)
        if overlays.traces:
            self._traces(surface, tables.traces)
        if overlays.path and tables.greedy is not None:
            self._path(surface, tables.greedy)
        surface.blit(self.marks, self.area.move(-4, -4))
        if overlays.planning:
            self._planning(surface, tables.planned)
        reach = 0.42
        if numbers is not None and self.layout.size >= LABELLED_SIZES[numbers.ndim]:
            reach = 0.28 if numbers.ndim == 1 else 0.11
            self._label(surface, numbers)
        if overlays.arrows and tables.greedy is not None and self.layout.size >= DETAILED:
            self._arrows(surface, tables.greedy, reach)
        if tables.state is not None:
            self.layout.agent(surface, self.world.s, max(0.1, reach * 0.7))
        return legend

    def _numbers(self, tables: Tables, shading: str) -> Array | None:
        error = None
        if shading == "error" and tables.v is not None and tables.truth is not None:
            error = tables.v[: len(tables.truth)] - tables.truth
        numbers = {"values": tables.v, "q": tables.q, "visits": tables.visits, "error": error}
        return numbers.get(shading)

    def _shade(self, surface: pygame.Surface, numbers: Array | None, shading: str) -> Legend | None:
        shown = np.zeros(0) if numbers is None else numbers[self.walkable]
        if numbers is None or not (shown := shown[np.isfinite(shown)]).size:
            self.layout.fill(surface, self.plain)
            return None
        low, high, ramp = _low_end(shown, shading), float(shown.max()), RAMP
        position = (numbers - low) / (high - low) if high > low else np.full(numbers.shape, 0.5)
        if shading == "visits":
            position, ramp = np.log1p(numbers) / np.log1p(max(high, 1)), RAMP[128:]
        elif shading == "error":
            high = -low
            position = 0.5 + numbers / (2 * high or 1)
        colours = ramp[(np.nan_to_num(position, nan=0.5).clip(0, 1) * (len(ramp) - 1)).astype(int)]
        if numbers.ndim == 2 and self.layout.size >= DETAILED:
            self._triangles(
                surface, np.where(self.walkable[:, None, None], colours, self.plain[:, None])
            )
        else:
            if numbers.ndim == 2:  # No room for triangles: show the best action.
                colours = colours[np.arange(len(colours)), np.nan_to_num(position).argmax(axis=1)]
            self.layout.fill(surface, np.where(self.walkable[:, None], colours, self.plain))
        clipped = "≤ " if low > shown.min() else ""
        return Legend(SHADINGS[shading], clipped + compact(low), compact(high), ramp)

    def _triangles(self, surface: pygame.Surface, colours: Array) -> None:
        """Colour each pixel by the action that points most nearly toward it, all in one look-up."""
        size, (height, width) = int(self.layout.size), self.grid.shape
        if self._sectors is None:
            moves = np.array(self.grid.moves) / np.hypot(*np.transpose(self.grid.moves))[:, None]
            offsets = np.moveaxis(np.mgrid[:size, :size] - (size - 1) / 2, 0, -1)
            actions = np.tile((offsets @ moves.T).argmax(axis=-1), (height, width))
            states = (
                np.arange(height * width).reshape(height, width).repeat(size, 0).repeat(size, 1)
            )
            self._sectors = states * len(moves) + actions
        opaque = np.insert(colours.reshape(-1, 3)[:, ::-1], 3, 255, axis=1)
        pixels = np.ascontiguousarray(opaque).view(np.uint32).ravel().take(self._sectors)
        picture = pygame.image.frombuffer(pixels.data, self.layout.rect.size, "BGRA")
        picture.set_alpha(None)
        surface.blit(picture, self.layout.rect)

    def _label(self, surface: pygame.Surface, numbers: Array) -> None:
        size = self.layout.size
        offsets = [(0.36, 0.0)] if numbers.ndim == 1 else np.multiply(self.grid.moves, (0.36, 0.3))
        height = min(
            17, size * (0.21 if numbers.ndim == 1 else 0.135 if len(offsets) <= 4 else 0.1)
        )
        for state in np.flatnonzero(self.walkable):
            x, y = self.layout.box(state).center
            for value, (down, right) in zip(np.atleast_1d(numbers[state]), offsets, strict=True):
                if not np.isnan(value):
                    write(
                        surface, compact(value), height, center=(x + right * size, y + down * size)
                    )

    def _arrows(self, surface: pygame.Surface, greedy: Bools, reach: float) -> None:
        codes = greedy[self.walkable] @ (1 << np.arange(greedy.shape[1]))
        corners = self.corners[self.walkable]
        for code in np.unique(codes).tolist():
            moves = tuple(move for i, move in enumerate(self.grid.moves) if code >> i & 1)
            sprite = _arrow_sprite(
                moves, int(self.layout.size), reach, len(moves) == len(self.grid.moves)
            )
            surface.fblits([(sprite, corner) for corner in corners[codes == code].tolist()])

    def _path(self, surface: pygame.Surface, greedy: Bools) -> None:
        """Follow the greedy policy's likeliest outcomes from the start, as far as it is decided."""
        mdp = self.world.mdp
        if np.count_nonzero(mdp.start) > 1 or self.grid.slip > 0.5:
            return
        path, ended = {int(mdp.start.argmax()): None}, False
        while not ended and len(path) < 1000:
            actions = np.flatnonzero(greedy[state := next(reversed(path))])
            if len(actions) in (0, mdp.n_actions):
                break
            first, end = mdp.first[state * mdp.n_actions + actions[0] :][:2]
            chances = mdp.outcomes.probability[first:end]
            likeliest = np.flatnonzero(chances == chances.max())
            outcome = first + likeliest[len(likeliest) // 2]
            following = int(mdp.outcomes.next_state[outcome])
            ended = bool(mdp.outcomes.terminated[outcome]) or following in path
            path[following] = None
        if len(path) > 1:
            points = [pygame.Vector2(self.layout.box(state).center) for state in path]
            if not self.walkable[next(reversed(path))]:  # Stop short of the cell's letter.
                points[-1].move_towards_ip(points[-2], self.layout.size * 0.4)
            width = max(2, int(self.layout.size / 7))
            pygame.draw.lines(surface, style.PATH, False, points, width)
            for point in points if width > 3 else ():
                pygame.draw.circle(surface, style.PATH, point, width / 2)

    def _traces(self, surface: pygame.Surface, traces: dict[int, float]) -> None:
        for state, strength in traces.items():
            if strength > 0.01:
                radius = max(1.5, 0.46 * self.layout.size * strength**0.5)
                pygame.draw.aacircle(surface, style.TRACE, self.layout.box(state).center, radius)

    def _planning(self, surface: pygame.Surface, planned: list[tuple[int, int]]) -> None:
        size = self.layout.size
        for state, action in set(planned[:500]):
            box, (down, right) = self.layout.box(state), self.grid.moves[action]
            pygame.draw.rect(surface, style.AGENT, box, max(1, int(size / 30)))
            edge = box.center + pygame.Vector2(right, down) * size * 0.48
            along = pygame.Vector2(down, -right).normalize() * size * 0.25
            pygame.draw.line(
                surface, style.AGENT, edge - along, edge + along, max(1, int(size / 12))
            )


def _low_end(shown: Floats, shading: str) -> float:
    """The low end of the scale. A few ruinous actions must not flatten the rest."""
    if shading == "error":
        return -float(np.abs(shown).max())
    if shading == "q":
        decile = float(np.partition(shown, len(shown) // 10)[len(shown) // 10])
        return (
            max(float(shown.min()), decile - (float(shown.max()) - decile) / 2)
            if decile < shown.max()
            else float(shown.min())
        )
    return 0.0 if shading == "visits" else float(shown.min())


@lru_cache(maxsize=1024)
def _arrow_sprite(
    moves: tuple[Cell, ...], size: int, reach: float, undecided: bool
) -> pygame.Surface:
    """Drawn large and shrunk, to stay legible in small cells. Ties get an arrow each."""
    large, colour = 128, style.FAINT if undecided else style.INK
    sprite, centre = pygame.Surface((large, large), pygame.SRCALPHA), pygame.Vector2(large / 2)
    sprite.fill((*colour, 0))
    for down, right in moves:
        along = pygame.Vector2(right, down).normalize() * large * reach
        tail, head = (centre - along * 0.8, 0.8) if len(moves) == 1 else (centre, 0.5)
        arrow(
            sprite,
            colour,
            tail,
            centre + along * 0.85,
            head * large * reach,
        )
    return pygame.transform.smoothscale(sprite, (size, size))
