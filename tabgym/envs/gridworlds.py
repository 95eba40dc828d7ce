"""The gridworlds of Sutton & Barto's chapters 3 and 4. An episode starts in any cell."""

from tabgym.envs.grid import Grid, Jump
from tabgym.envs.grid_world import GridWorld


def gridworld_5x5(render_mode: str | None = None) -> GridWorld:
    """Example 3.5: A jumps to A′ for 10, B to B′ for 5, and an edge costs 1. It never ends."""
    jumps = (Jump((0, 1), (4, 1), 10), Jump((0, 3), (2, 3), 5))
    return GridWorld(Grid(("SSSSS",) * 5, bump_reward=-1, jumps=jumps), render_mode)


def gridworld_4x4(render_mode: str | None = None) -> GridWorld:
    """Example 4.1: every step costs 1 until either of two corners is reached."""
    rows = ("GSSS", "SSSS", "SSSS", "SSSG")
    return GridWorld(Grid(rows, step_reward=-1, goal_reward=-1), render_mode)
