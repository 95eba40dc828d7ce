"""The windy gridworld (Sutton & Barto, Example 6.5 and Exercises 6.9 and 6.10)."""

from tabgym.envs.grid.description import Grid, moves_of
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point

ROWS = ("..........",) * 3 + ("S......G..",) + ("..........",) * 3
WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)


@entry_point
def windy_gridworld(
    king: bool = False, gusts: bool = False, render_mode: str | None = None, stay: bool = False
) -> GridWorld:
    """Cross a grid whose middle columns blow upward whoever leaves them.

    Observation: Discrete(70), the agent's row * 10 + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: -1 a step.
    Episodes: They end at the goal.

    Args:
        king: Whether to add the four diagonal moves.
        gusts: Whether a wind is one more or one less, a third of the time each.
        stay: Whether to add a last action, which is to move only with the wind.
    """
    moves = moves_of(king, stay)
    grid = Grid(ROWS, moves, step_reward=-1, goal_reward=-1, wind=WIND, gusts=gusts)
    return GridWorld(grid, render_mode)


@entry_point
def with_kings_moves(render_mode: str | None = None, stay: bool = False) -> GridWorld:
    """The windy gridworld with diagonal moves too.

    Observation: Discrete(70), the agent's row * 10 + column.
    Actions: Discrete(8): up, right, down, left, up-right, down-right, down-left and up-left.
    Rewards: -1 a step.
    Episodes: They end at the goal.

    Args:
        stay: Whether to add a ninth action, which is to move only with the wind.
    """
    return windy_gridworld(king=True, render_mode=render_mode, stay=stay)


@entry_point
def with_stochastic_wind(render_mode: str | None = None) -> GridWorld:
    """The windy gridworld with diagonal moves, and a wind that varies by one either way.

    Observation: Discrete(70), the agent's row * 10 + column.
    Actions: Discrete(8): up, right, down, left, up-right, down-right, down-left and up-left.
    Rewards: -1 a step.
    Episodes: They end at the goal.
    """
    return windy_gridworld(king=True, gusts=True, render_mode=render_mode)
