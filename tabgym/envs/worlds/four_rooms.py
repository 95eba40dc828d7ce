"""The four rooms of Sutton, Precup & Singh (1999), "Between MDPs and semi-MDPs"."""

from tabgym.envs.grid.description import Grid
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point

ROWS = (
    "#############",
    "#S....#.....#",
    "#.....#.....#",
    "#...........#",
    "#.....#.....#",
    "#.....#.....#",
    "##.####.....#",
    "#.....###.###",
    "#.....#.....#",
    "#.....#.....#",
    "#...........#",
    "#.....#....G#",
    "#############",
)


@entry_point
def four_rooms(slip: float = 0.0, render_mode: str | None = None) -> GridWorld:
    """Cross four rooms, joined by doorways, from one corner to the opposite one.

    The walls are the paper's. Its goals are in and near a doorway, and its moves go astray a third
    of the time, backward too.

    Observation: Discrete(169), the agent's row * 13 + column.
    Actions: Discrete(4): up, right, down and left.
    Rewards: 1 at the goal, and otherwise 0.
    Episodes: They start at the top left, and end at the bottom right.

    Args:
        slip: The chance of moving at right angles instead, half to each side.
    """
    return GridWorld(Grid(ROWS, slip=slip), render_mode)
