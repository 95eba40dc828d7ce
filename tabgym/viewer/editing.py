"""What a click does to a map."""

from itertools import count
from pathlib import Path

import numpy as np

from tabgym.envs.grid.description import (
    CLIFF,
    FLOOR,
    GOAL,
    HOLE,
    KING,
    START,
    STAY,
    WALL,
    Cell,
    Grid,
    moves_of,
)
from tabgym.envs.grid.text_map import write_map

# What tabgym/Grid-v0 takes as options, because a map file holds only the cells.
MAP_OPTIONS = (
    *("step_reward", "goal_reward", "hole_reward", "cliff_reward", "rewards"),
    *("slip", "wind", "gusts", "exit_step"),
)


def edited(grid: Grid, cell: Cell, tool: str, occupied: set[Cell]) -> Grid:
    """Apply "wall", "hazard" or "goal" to a cell, or raise ValueError saying why not."""
    present = grid.cells[cell]
    if present == START and np.count_nonzero(grid.cells == START) == 1:
        raise ValueError("The start has to stay.")
    if present == GOAL:
        raise ValueError("Shift-click another cell to move the goal.")
    if cell in occupied:
        raise ValueError("The agent is standing there.")
    if tool == "goal":
        old = {(int(row), int(column)): FLOOR for row, column in np.argwhere(grid.cells == GOAL)}
        return grid.with_cells(old | {cell: GOAL})
    if tool == "wall":
        return grid.with_cells({cell: FLOOR if present == WALL else WALL})
    if present in (CLIFF, HOLE):
        return grid.with_cells({cell: FLOOR})
    return grid.with_cells({cell: HOLE if grid.icy or HOLE in grid.cells else CLIFF})


def rewarded(grid: Grid, cell: Cell, typed: str) -> Grid:
    """Give a cell the reward that was typed, or raise ValueError saying why not."""
    try:
        reward = float(typed)
    except ValueError:
        raise ValueError(f"{typed!r} is not a number, so the reward stays as it was.") from None
    return grid.with_rewards({cell: reward})


def save_beside(path: Path, grid: Grid) -> Path:
    """Write the map to `path`, or to a numbered name if that is taken."""
    names = (path.with_stem(path.stem + f"-{n}" * (n > 1)) for n in count(1))
    free = next(name for name in names if not name.exists())
    write_map(free, grid)
    return free


def left_out_of_map(grid: Grid) -> list[str]:
    """Say how a saved map, opened with no options, would differ from this grid."""
    plain, remarks = Grid(grid.rows), []
    given = {name: getattr(grid, name) for name in MAP_OPTIONS}
    given["wind"] = None if grid.wind is None else np.asarray(grid.wind).tolist()
    options = [f'-o "{name}={x}"' for name, x in given.items() if x != getattr(plain, name)]
    king, stay = KING[-1] in grid.moves, STAY in grid.moves
    options += ['-o "king=True"'] * king + ['-o "stay=True"'] * stay
    if options:
        remarks.append(f"For the same rewards and dynamics, open it with: {' '.join(options)}")
    if set(grid.moves) != set(moves_of(king, stay)) or grid.jumps or grid.bump_reward is not None:
        remarks.insert(
            0, "A map has at least four moves, no jumps and no cost for bumping, unlike this world."
        )
    return remarks
