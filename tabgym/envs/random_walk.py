"""Random walks. The actions are left and right; prediction agents toss a coin by default."""

from tabgym.envs.grid import LEFT, RIGHT, Grid
from tabgym.envs.grid_world import GridWorld


def five_states(render_mode: str | None = None) -> GridWorld:
    """Sutton & Barto's Example 6.2: the right exit pays 1."""
    return GridWorld(Grid(("H..S..G",), (LEFT, RIGHT)), render_mode)


def nineteen_states(render_mode: str | None = None) -> GridWorld:
    """Example 7.1: the right exit pays 1 and the left one costs 1."""
    return GridWorld(Grid(("H.........S.........G",), (LEFT, RIGHT), hole_reward=-1), render_mode)
