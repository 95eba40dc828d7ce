"""Frozen lakes, with the dynamics and the order of actions of Gymnasium's."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

import numpy as np

from tabgym.envs.grid import DOWN, FLOOR, GOAL, HOLE, LEFT, RIGHT, START, UP, Grid, require_cells
from tabgym.envs.grid_world import GridWorld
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
    moves = (LEFT, DOWN, RIGHT, UP)
    grid = Grid(tuple(rows), moves, step_reward, goal_reward, hole_reward, slip=slip, icy=True)
    return GridWorld(grid, render_mode)


def lake_4x4(**options: Unpack[LakeOptions]) -> GridWorld:
    """Cross slippery ice without falling into a hole."""
    return lake(SMALL, **options)


def lake_8x8(**options: Unpack[LakeOptions]) -> GridWorld:
    """The same on a larger lake."""
    return lake(LARGE, **options)


def random_lake(
    size: int = 8, holes: float = 0.2, map_seed: int = 0, **options: Unpack[LakeOptions]
) -> GridWorld:
    """A lake of any size. Each cell off one random safe path is a hole with probability `holes`."""
    size, holes = checks.integer("size", size, 2), checks.number("holes", holes, 0, 1)
    require_cells(size, size)
    rng = np.random.default_rng(checked_seed(map_seed))
    cells = np.where(rng.random((size, size)) < holes, HOLE, FLOOR)
    downward = rng.permutation(2 * (size - 1)) % 2
    cells[downward.cumsum(), (1 - downward).cumsum()] = FLOOR
    cells[0, 0], cells[-1, -1] = START, GOAL
    return lake(cells.view(f"U{size}").ravel().tolist(), **options)
