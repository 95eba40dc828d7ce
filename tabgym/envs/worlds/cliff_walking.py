"""Cliff walking (Sutton & Barto, Example 6.6)."""

from tabgym.envs.grid.description import Grid, require_cells
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point
from tabgym.support import checks


@entry_point
def cliff_walking(
    height: int = 4, width: int = 12, slip: float = 0.0, render_mode: str | None = None
) -> GridWorld:
    """Walk along the edge of a cliff, from one bottom corner to the other.

    Observation: Discrete(height * width), the agent's row * width + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: -1 a step, or -100 for a step into the cliff, which leads back to the start.
    Episodes: They end only at the goal.

    Args:
        height: The number of rows.
        width: The number of columns.
        slip: The chance of moving at right angles instead, half to each side.
    """
    height, width = checks.integer("height", height, 2), checks.integer("width", width, 3)
    require_cells(height, width)
    rows = ("." * width,) * (height - 1) + ("S" + "C" * (width - 2) + "G",)
    grid = Grid(rows, step_reward=-1, goal_reward=-1, cliff_reward=-100, slip=slip)
    return GridWorld(grid, render_mode)
