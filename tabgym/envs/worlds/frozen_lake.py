"""Frozen lakes, with the dynamics and the order of actions of Gymnasium's."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

import numpy as np

from tabgym.envs.grid.description import (
    DOWN,
    FLOOR,
    GOAL,
    HOLE,
    LEFT,
    RIGHT,
    START,
    UP,
    Grid,
    require_cells,
)
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.world import entry_point
from tabgym.support import checks
from tabgym.support.rng import checked_seed

SMALL = ("S...", ".H.H", "...H", "H..G")
LARGE = (
    "S.......",
    "........",
    "...H....",
    ".....H..",
    "...H....",
    ".HH...H.",
    ".H..H.H.",
    "...H...G",
)


class LakeOptions(TypedDict, total=False):
    """The keywords of `lake`."""

    slip: float
    step_reward: float
    goal_reward: float
    hole_reward: float
    render_mode: str | None


def lake(
    rows: Sequence[str],
    slip: float = 1 - 1 / 3,
    step_reward: float = 0.0,
    goal_reward: float = 1.0,
    hole_reward: float = 0.0,
    render_mode: str | None = None,
) -> GridWorld:
    """Return a frozen lake with this map.

    Args:
        rows: One character for each cell.
        slip: The chance of moving at right angles instead, half to each side.
        step_reward: Paid for a step onto ice.
        goal_reward: Paid for reaching the goal.
        hole_reward: Paid for falling into a hole.
    """
    moves = (LEFT, DOWN, RIGHT, UP)
    grid = Grid(tuple(rows), moves, step_reward, goal_reward, hole_reward, slip=slip, icy=True)
    return GridWorld(grid, render_mode)


@entry_point
def lake_4x4(**options: Unpack[LakeOptions]) -> GridWorld:
    """Cross slippery ice without falling into a hole.

    Observation: Discrete(16), the agent's row * 4 + column.
    Actions: Discrete(4): left, down, right and up.
    Rewards: 1 at the goal and 0 elsewhere, by default.
    Episodes: They start at the top left, and end in a hole or at the goal. The limit is 100 steps.

    Args:
        **options: Those of `lake`: slip, step_reward, goal_reward, hole_reward and render_mode.
    """
    return lake(SMALL, **options)


@entry_point
def lake_8x8(**options: Unpack[LakeOptions]) -> GridWorld:
    """Cross a larger lake without falling into a hole.

    Observation: Discrete(64), the agent's row * 8 + column.
    Actions: Discrete(4): left, down, right and up.
    Rewards: 1 at the goal and 0 elsewhere, by default.
    Episodes: They start at the top left, and end in a hole or at the goal. The limit is 200 steps.

    Args:
        **options: Those of `lake`: slip, step_reward, goal_reward, hole_reward and render_mode.
    """
    return lake(LARGE, **options)


@entry_point
def random_lake(
    size: int = 8, holes: float = 0.2, map_seed: int = 0, **options: Unpack[LakeOptions]
) -> GridWorld:
    """Cross a lake of any size, which always has a safe path.

    Observation: Discrete(size * size), the agent's row * size + column.
    Actions: Discrete(4): left, down, right and up.
    Rewards: 1 at the goal and 0 elsewhere, by default.
    Episodes: They start at the top left, and end in a hole or at the goal.

    Args:
        size: The number of rows, and of columns.
        holes: The chance that a cell off one random safe path is a hole.
        map_seed: Decides the map.
        **options: Those of `lake`: slip, step_reward, goal_reward, hole_reward and render_mode.
    """
    size, holes = checks.integer("size", size, 2), checks.number("holes", holes, 0, 1)
    require_cells(size, size)
    rng = np.random.default_rng(checked_seed(map_seed))
    cells = np.where(rng.random((size, size)) < holes, HOLE, FLOOR)
    downward = rng.permutation(2 * (size - 1)) % 2
    cells[downward.cumsum(), (1 - downward).cumsum()] = FLOOR
    cells[0, 0], cells[-1, -1] = START, GOAL
    return lake(cells.view(f"U{size}").ravel().tolist(), **options)
