"""The environment of a grid."""

from typing import TYPE_CHECKING

from tabgym import checks
from tabgym.envs.grid import Grid
from tabgym.envs.world import World

if TYPE_CHECKING:
    import pygame


class GridWorld(World):
    """A `Grid`, which may give way to a `later` one after `switch_at` steps."""

    def __init__(
        self,
        grid: Grid,
        render_mode: str | None = None,
        later: Grid | None = None,
        switch_at: int = 0,
    ) -> None:
        self.grids = (grid,) if later is None else (grid, later)
        # A wall may appear under the agent, which can then walk off it.
        later_model = later.model(also_walkable=grid.walkable) if later else None
        first_model = grid.model(also_walkable=later.walkable if later else None)
        super().__init__(
            first_model, render_mode, later_model, checks.integer("switch_at", switch_at)
        )

    @property
    def grid(self) -> Grid:
        """The present layout."""
        return self.grids[self.phase]

    def redraw(self, grid: Grid) -> None:
        """Replace the layout for good with another of the same shape."""
        state = self.s
        self.grids = (grid,)
        self.follow(grid.model())
        self.s = state

    def text(self) -> str:
        row, column = divmod(self.s, self.grid.shape[1])
        lines = list(self.grid.rows)
        lines[row] = f"{lines[row][:column]}@{lines[row][column + 1 :]}"
        if self.grid.wind is not None:
            lines.append("".join(str(min(abs(strength), 9)) for strength in self.grid.wind))
        return "\n".join(lines)

    def picture(self) -> "pygame.Surface":
        from tabgym.envs.grid_picture import grid_picture

        return grid_picture(self.grid, self.s)
