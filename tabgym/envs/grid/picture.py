"""Draw a grid, at any size."""

import math
from collections.abc import Mapping

import numpy as np

from tabgym.drawing import pygame, style
from tabgym.drawing.cells import DETAILED, Cells
from tabgym.drawing.style import write
from tabgym.envs.grid.description import CLIFF, GOAL, HOLE, START, WALL, Cell, Grid
from tabgym.support.aliases import Array

COLOURS = {WALL: style.WALL, CLIFF: style.CLIFF, HOLE: style.HOLE, GOAL: style.GOAL}
MARGIN, WIND_STRIP, LARGEST_CELL = 12, 28, 120
# A cell of this many pixels keeps the middle of each side free for a number.
ROOMY = 72


class GridCells(Cells):
    """A grid's square cells, fitted into `area`."""

    def __init__(self, grid: Grid, area: pygame.Rect) -> None:
        height, width = grid.shape
        strip = 0 if grid.wind is None else WIND_STRIP
        size = min(area.width / width, max(1, area.height - strip) / height, LARGEST_CELL)
        super().__init__(grid.shape, size, size)
        self.grid = grid
        self.rect.center = (area.centerx, area.centery - strip // 2)
        self.bottom = self.rect.bottom + strip

    def colours(self) -> Array:
        """The plain colour of each cell, shape (rows, columns, 3)."""
        grid = self.grid
        colours = np.full((*grid.shape, 3), style.ICE if grid.icy else style.FLOOR, np.uint8)
        for kind, colour in COLOURS.items():
            colours[(grid.cells == kind) & ~grid.walkable] = colour
        return colours

    def mark(self, surface: pygame.Surface, landmarks: Mapping[Cell, str] | None = None) -> None:
        """Draw the lines between cells, their letters, and the wind."""
        self.rule(surface, style.RULE)
        pygame.draw.rect(surface, style.WALL, self.rect.inflate(4, 4), 2)
        if self.size < 2 * DETAILED:
            return
        self._letter(surface, landmarks or {})
        for column, strength in enumerate(() if self.grid.wind is None else self.grid.wind):
            if strength:
                label, size = f"{'↑' if strength > 0 else '↓'}{abs(strength)}", self.size
                centre = (self.box(0, column).centerx, self.rect.bottom + WIND_STRIP // 2 + 2)
                write(surface, label, min(17, size / 2), style.MUTED, fit=size, center=centre)

    def agent(self, surface: pygame.Surface, cell: Cell, share: float = 0.3) -> None:
        """Draw the agent as a disc whose radius is `share` of a cell."""
        centre, radius = self.box(*cell).center, max(3, self.size * share)
        pygame.draw.aacircle(surface, style.PAPER, centre, radius + max(1, radius / 7))
        pygame.draw.aacircle(surface, style.AGENT, centre, radius)

    def _letter(self, surface: pygame.Surface, landmarks: Mapping[Cell, str]) -> None:
        """Names go top left and rewards top right, but in the middle where no agent acts."""
        grid, names, rewards = self.grid, dict(landmarks), dict(self.grid.rewards)
        for row, column in np.argwhere(grid.exits | (grid.cells == CLIFF)).tolist():
            if grid.walkable[row, column]:
                names[row, column] = grid.cells[row, column]
                rewards[row, column] = grid.pay[row, column]
                pygame.draw.rect(surface, COLOURS[names[row, column]], self.box(row, column), 3)
            else:
                self._ending(surface, row, column)
                rewards.pop((row, column), None)
        if 2 * len(starts := np.argwhere(grid.cells == START).tolist()) <= grid.walkable.sum():
            names |= {(cell[0], cell[1]): START for cell in starts}
        for name, (source, target, reward) in zip("ABCDEF", grid.jumps, strict=False):
            names |= {source: name, target: f"{name}′"}
            rewards[source] = reward
        size = max(7, min(16, self.size * 0.2))
        for cell, name in names.items():
            write(surface, name, size, bold=True, topleft=self.box(*cell).move(4, 2).topleft)
        for cell, reward in rewards.items():
            corner = self.box(*cell).move(-4, 2).topright
            room = self.size * (0.28 if self.size >= ROOMY else 0.55)
            label = f"{reward:+.3g}".replace("-", "−")
            if style.width_of(label, style.LEAST_TEXT, bold=True) > room:
                label = "+" if reward > 0 else "−"
            write(surface, label, size, bold=True, fit=room, topright=corner)

    def _ending(self, surface: pygame.Surface, row: int, column: int) -> None:
        """The cell's letter, over its reward if that has room."""
        box, size, reward = self.box(row, column), self.size, self.grid.pay[row, column]
        label = f"{reward:+.4g}".replace("-", "−") if reward else "0"
        if size >= 3 * DETAILED and style.width_of(label, style.LEAST_TEXT) <= size - 2:
            below = box.move(0, size * 0.26).center
            write(surface, label, max(9, size * 0.23), style.PAPER, fit=size - 2, center=below)
            box = box.move(0, -size * 0.14)
        letter = self.grid.cells[row, column]
        write(surface, letter, size * 0.4, style.PAPER, bold=True, center=box.center)


def grid_picture(grid: Grid, state: int) -> pygame.Surface:
    """Return a picture of a grid with the agent in `state`."""
    height, width = grid.shape
    size = min(64, 960 / width, 720 / height)
    size, strip = math.floor(size) or size, 0 if grid.wind is None else WIND_STRIP
    area = pygame.Rect(MARGIN, MARGIN, math.ceil(width * size), math.ceil(height * size) + strip)
    surface = style.page(area.inflate(2 * MARGIN, 2 * MARGIN).size)
    cells = GridCells(grid, area)
    cells.fill(surface, cells.colours())
    cells.mark(surface)
    cells.agent(surface, divmod(state, width))
    return surface
