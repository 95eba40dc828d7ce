"""Draw a grid, at any size."""

import math
from typing import SupportsInt

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.style import write
from tabgym.envs.grid.description import CLIFF, GOAL, HOLE, START, WALL, Cell, Grid
from tabgym.support.arrays import Array

COLOURS = {WALL: style.WALL, CLIFF: style.CLIFF, HOLE: style.HOLE, GOAL: style.GOAL}
MARGIN, WIND_STRIP = 12, 28
# Below this many pixels a cell is just a patch of colour.
DETAILED = 8


class GridLayout:
    """Where a grid's cells lie when it is fitted into `area`."""

    def __init__(self, grid: Grid, area: pygame.Rect) -> None:
        self.grid = grid
        height, width = grid.shape
        strip = 0 if grid.wind is None else WIND_STRIP
        fitting = min(area.width / width, max(1, area.height - strip) / height, 120)
        self.size = math.floor(fitting) or fitting
        self.rect = pygame.Rect(0, 0, max(1, width * self.size), max(1, height * self.size))
        self.rect.center = (area.centerx, area.centery - strip // 2)

    def box(self, state: SupportsInt) -> pygame.Rect:
        """The rectangle of a state's cell."""
        row, column = divmod(int(state), self.grid.shape[1])
        left, top = self.rect.left + column * self.size, self.rect.top + row * self.size
        return pygame.Rect(left, top, max(1, self.size), max(1, self.size))

    def cell_at(self, point: tuple[int, int]) -> Cell | None:
        """The (row, column) under a pixel, if there is one."""
        if not self.rect.collidepoint(point):
            return None
        x, y = point[0] - self.rect.left, point[1] - self.rect.top
        return int(y / self.size), int(x / self.size)

    def colours(self) -> Array:
        """The plain colour of each cell, shape (S, 3)."""
        kinds = self.grid.cells.ravel()
        colours = np.full((len(kinds), 3), style.ICE if self.grid.icy else style.FLOOR, np.uint8)
        for kind, colour in COLOURS.items():
            colours[kinds == kind] = colour
        return colours

    def fill(self, surface: pygame.Surface, colours: Array) -> None:
        """Paint each cell in its colour, from an array of shape (S, 3)."""
        cells = pygame.surfarray.make_surface(colours.reshape(*self.grid.shape, 3).swapaxes(0, 1))
        surface.blit(pygame.transform.scale(cells, self.rect.size), self.rect)

    def mark(self, surface: pygame.Surface) -> None:
        """Draw the lines between cells, their letters, and the wind."""
        grid, rect = self.grid, self.rect
        if self.size >= DETAILED:
            for x in range(rect.left, rect.right, int(self.size)):
                pygame.draw.line(surface, style.RULE, (x, rect.top), (x, rect.bottom - 1))
            for y in range(rect.top, rect.bottom, int(self.size)):
                pygame.draw.line(surface, style.RULE, (rect.left, y), (rect.right - 1, y))
        if self.size >= 2 * DETAILED:
            self._letter(surface)
        pygame.draw.rect(surface, style.WALL, rect.inflate(4, 4), 2)
        for column, strength in enumerate(() if grid.wind is None else grid.wind):
            if strength and self.size >= 2 * DETAILED:
                label = f"{'↑' if strength > 0 else '↓'}{abs(strength)}"
                centre = (self.box(column).centerx, rect.bottom + WIND_STRIP // 2 + 2)
                write(surface, label, min(17, self.size / 2), style.MUTED, center=centre)

    def agent(self, surface: pygame.Surface, state: int, share: float = 0.3) -> None:
        """Draw the agent as a disc whose radius is `share` of a cell."""
        centre, radius = self.box(state).center, max(3, self.size * share)
        pygame.draw.aacircle(surface, style.PAPER, centre, radius + max(1, radius / 7))
        pygame.draw.aacircle(surface, style.AGENT, centre, radius)

    def _letter(self, surface: pygame.Surface) -> None:
        kinds, width = self.grid.cells.ravel(), self.grid.shape[1]
        for state in np.flatnonzero(np.isin(kinds, (GOAL, HOLE, CLIFF))):
            centre = self.box(state).center
            write(surface, kinds[state], self.size * 0.45, style.PAPER, bold=True, center=centre)
        corners = {}
        if 2 * (starts := np.flatnonzero(kinds == START)).size <= self.grid.walkable.sum():
            corners = dict.fromkeys(starts.tolist(), START)
        for name, (source, target, reward) in zip("ABCDEF", self.grid.jumps, strict=False):
            corners[source[0] * width + source[1]] = f"{name}\n{reward:+g}"
            corners[target[0] * width + target[1]] = f"{name}′"
        for labelled, label in corners.items():
            corner, size = self.box(labelled).move(3, 1).topleft, max(8, min(16, self.size * 0.24))
            write(surface, label, size, style.INK, bold=True, topleft=corner)


def grid_picture(grid: Grid, state: int) -> pygame.Surface:
    """Return a picture of a grid with the agent in `state`."""
    height, width = grid.shape
    size = min(64, 960 / width, 720 / height)
    size, strip = math.floor(size) or size, 0 if grid.wind is None else WIND_STRIP
    area = pygame.Rect(MARGIN, MARGIN, math.ceil(width * size), math.ceil(height * size) + strip)
    surface = style.page(area.inflate(2 * MARGIN, 2 * MARGIN).size)
    layout = GridLayout(grid, area)
    layout.fill(surface, layout.colours())
    layout.mark(surface)
    layout.agent(surface, state)
    return surface
