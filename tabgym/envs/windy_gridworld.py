"""The windy gridworld (Sutton & Barto, Example 6.5 and Exercises 6.9 and 6.10)."""

from tabgym.envs.grid import COMPASS, KING, Grid
from tabgym.envs.grid_world import GridWorld
from tabgym.support import checks

ROWS = ("..........",) * 3 + ("S......G..",) + ("..........",) * 3
WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)


def windy_gridworld(
    king: bool = False, gusts: bool = False, render_mode: str | None = None
) -> GridWorld:
    """Every step costs 1, and the middle columns blow upward."""
    moves = KING if checks.flag("king", king) else COMPASS
    grid = Grid(ROWS, moves, step_reward=-1, goal_reward=-1, wind=WIND, gusts=gusts)
    return GridWorld(grid, render_mode)


def with_kings_moves(render_mode: str | None = None) -> GridWorld:
    """The same with diagonal moves too."""
    return windy_gridworld(king=True, render_mode=render_mode)


def with_stochastic_wind(render_mode: str | None = None) -> GridWorld:
    """King's moves, and a wind that varies by one either way."""
    return windy_gridworld(king=True, gusts=True, render_mode=render_mode)
