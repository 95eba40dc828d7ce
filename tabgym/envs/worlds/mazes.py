"""The mazes of Sutton & Barto's chapter 8. Reaching the goal pays 1, and nothing else pays."""

from tabgym.envs.grid.description import Grid, require_cells
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point
from tabgym.support import checks

DYNA_MAZE = (
    ".......#G",
    "..#....#.",
    "S.#....#.",
    "..#......",
    ".....#...",
    ".........",
)


@entry_point
def dyna_maze(resolution: int = 1, render_mode: str | None = None) -> GridWorld:
    """Example 8.1: find the way through a maze of 6 × 9 cells.

    Observation: Discrete(54 * resolution**2), the agent's row * width + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: 1 at the goal, and otherwise 0.
    Episodes: They end at the goal.

    Args:
        resolution: Each cell becomes a square of this many cells a side, as in Example 8.4.
    """
    k = checks.integer("resolution", resolution, 1)
    require_cells(len(DYNA_MAZE) * k, len(DYNA_MAZE[0]) * k)
    enlarged = "\n".join("".join(cell * k for cell in row) for row in DYNA_MAZE for _ in range(k))
    before, start, after = enlarged.partition("S")
    return GridWorld(Grid(tuple((before + start + after.replace("S", ".")).split())), render_mode)


@entry_point
def blocking_maze(switch_at: int = 1000, render_mode: str | None = None) -> GridWorld:
    """Example 8.2: the short way closes, and a longer one opens.

    Observation: Discrete(54), the agent's row * 9 + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: 1 at the goal, and otherwise 0.
    Episodes: They end at the goal.

    Args:
        switch_at: The steps before the change, counted across episodes since a seeded reset.
    """
    return GridWorld(_barrier("########."), render_mode, _barrier(".########"), switch_at)


@entry_point
def shortcut_maze(switch_at: int = 3000, render_mode: str | None = None) -> GridWorld:
    """Example 8.3: a shorter way opens.

    Observation: Discrete(54), the agent's row * 9 + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: 1 at the goal, and otherwise 0.
    Episodes: They end at the goal.

    Args:
        switch_at: The steps before the change, counted across episodes since a seeded reset.
    """
    return GridWorld(_barrier(".########"), render_mode, _barrier(".#######."), switch_at)


def _barrier(row: str) -> Grid:
    return Grid(("........G", ".........", ".........", row, ".........", "...S....."))
