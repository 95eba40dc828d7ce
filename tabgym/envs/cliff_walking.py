"""Cliff walking (Sutton & Barto, Example 6.6)."""

from tabgym.envs.grid import Grid, require_cells
from tabgym.envs.grid_world import GridWorld
from tabgym.support import checks


def cliff_walking(
    height: int = 4, width: int = 12, slip: float = 0.0, render_mode: str | None = None
) -> GridWorld:
    """Every step costs 1. The cliff costs 100 and leads back to the start; the episode goes on."""
    height, width = checks.integer("height", height, 2), checks.integer("width", width, 3)
    require_cells(height, width)
    rows = ("." * width,) * (height - 1) + ("S" + "C" * (width - 2) + "G",)
    grid = Grid(rows, step_reward=-1, goal_reward=-1, cliff_reward=-100, slip=slip)
    return GridWorld(grid, render_mode)
