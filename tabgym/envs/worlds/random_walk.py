"""Random walks. The actions are left and right; prediction agents toss a coin by default."""

from tabgym.envs.grid.description import LEFT, RIGHT, Grid
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point


@entry_point
def five_states(render_mode: str | None = None) -> GridWorld:
    """Sutton & Barto's Example 6.2: five states between two exits.

    Observation: Discrete(7), the position from the left exit.
    Actions: Discrete(2): left and right.
    Rewards: 1 at the right exit, and otherwise 0.
    Episodes: They start in the middle and end at either exit.
    """
    return GridWorld(Grid(("H..S..G",), (LEFT, RIGHT)), render_mode)


@entry_point
def nineteen_states(render_mode: str | None = None) -> GridWorld:
    """Example 7.1: nineteen states between two exits.

    Observation: Discrete(21), the position from the left exit.
    Actions: Discrete(2): left and right.
    Rewards: 1 at the right exit, -1 at the left one, and otherwise 0.
    Episodes: They start in the middle and end at either exit.
    """
    return GridWorld(Grid(("H.........S.........G",), (LEFT, RIGHT), hole_reward=-1), render_mode)
