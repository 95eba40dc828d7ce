"""The gridworlds of Sutton & Barto's chapters 3 and 4. An episode starts in any cell."""

from tabgym.envs.grid.description import Grid, Jump
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point


@entry_point
def gridworld_5x5(render_mode: str | None = None) -> GridWorld:
    """Example 3.5: a grid with two cells, A and B, from which every action jumps.

    Observation: Discrete(25), the agent's row * 5 + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: 10 for leaving A, 5 for leaving B, -1 for a move into an edge, and otherwise 0.
    Episodes: They start anywhere and never end. The limit is 200 steps.
    """
    jumps = (Jump((0, 1), (4, 1), 10), Jump((0, 3), (2, 3), 5))
    return GridWorld(Grid(("SSSSS",) * 5, bump_reward=-1, jumps=jumps), render_mode)


@entry_point
def gridworld_4x4(render_mode: str | None = None) -> GridWorld:
    """Example 4.1: reach either of two opposite corners.

    Observation: Discrete(16), the agent's row * 4 + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: -1 a step.
    Episodes: They start in any other cell, and end at the top left or the bottom right.
    """
    rows = ("GSSS", "SSSS", "SSSS", "SSSG")
    return GridWorld(Grid(rows, step_reward=-1, goal_reward=-1), render_mode)
