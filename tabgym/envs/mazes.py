"""The mazes of Sutton & Barto's chapter 8. Reaching the goal pays 1, and nothing else pays."""

from tabgym.envs.grid import Grid, require_cells
from tabgym.envs.grid_world import GridWorld
from tabgym.support import checks

DYNA_MAZE = (
    ".......#G",
    "..#....#.",
    "S.#....#.",
    "..#......",
    ".....#...",
    ".........",
)


def dyna_maze(resolution: int = 1, render_mode: str | None = None) -> GridWorld:
    """Example 8.1. Each cell becomes `resolution` × `resolution` cells, as in Example 8.4."""
    k = checks.integer("resolution", resolution, 1)
    require_cells(len(DYNA_MAZE) * k, len(DYNA_MAZE[0]) * k)
    enlarged = "\n".join("".join(cell * k for cell in row) for row in DYNA_MAZE for _ in range(k))
    before, start, after = enlarged.partition("S")
    return GridWorld(Grid(tuple((before + start + after.replace("S", ".")).split())), render_mode)


def blocking_maze(switch_at: int = 1000, render_mode: str | None = None) -> GridWorld:
    """Example 8.2: after `switch_at` steps the short way closes and a longer one opens."""
    return GridWorld(_barrier("########."), render_mode, _barrier(".########"), switch_at)


def shortcut_maze(switch_at: int = 3000, render_mode: str | None = None) -> GridWorld:
    """Example 8.3: after `switch_at` steps a shorter way opens."""
    return GridWorld(_barrier(".########"), render_mode, _barrier(".#######."), switch_at)


def _barrier(row: str) -> Grid:
    return Grid(("........G", ".........", ".........", row, ".........", "...S....."))
