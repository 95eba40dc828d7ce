"""The environment of a grid."""

import numpy as np

from tabgym.envs.grid.description import Grid
from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP
from tabgym.support import checks


class GridWorld(World):
    """A `Grid`, which may give way to a `later` one after `switch_at` steps."""

    def __init__(
        self,
        grid: Grid,
        render_mode: str | None = None,
        later: Grid | None = None,
        switch_at: int = 0,
    ) -> None:
        self.grids: tuple[Grid, ...] = (grid,) if later is None else (grid, later)
        first, second = self._models()
        super().__init__(first, render_mode, second, checks.integer("switch_at", switch_at))

    @property
    def grid(self) -> Grid:
        """The present layout."""
        return self.grids[self.phase]

    def redraw(self, grid: Grid) -> None:
        """Change the cells that differ from the present layout, in a later one too."""
        changed = np.argwhere(grid.cells != self.grid.cells)
        changes = {(row, column): grid.cells[row, column] for row, column in changed}
        self.grids = tuple(
            each.with_cells(changes).with_rewards(grid.rewards) for each in self.grids
        )
        old = self.simulator
        self.follow(*self._models(), old.switch_at)
        self.simulator.state, self.simulator.clock = old.state, old.clock

    def _models(self) -> tuple[MDP, MDP | None]:
        if len(self.grids) == 1:
            return self.grids[0].model(), None
        # A wall may appear under the agent, which can then walk off it.
        first, later = self.grids
        return first.model(later.walkable), later.model(first.walkable)

    def text(self) -> str:
        """Return the map, with @ for the agent and the wind below it."""
        row, column = divmod(self.s, self.grid.shape[1])
        lines = list(self.grid.rows)
        lines[row] = f"{lines[row][:column]}@{lines[row][column + 1 :]}"
        if self.grid.wind is not None:
            lines.append("".join(str(min(abs(strength), 9)) for strength in self.grid.wind))
        return "\n".join(lines)

    def picture(self) -> Picture:
        from tabgym.envs.grid.picture import grid_picture

        return grid_picture(self.grid, self.s)
