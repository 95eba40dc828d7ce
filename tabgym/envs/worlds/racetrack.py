"""The racetrack (Sutton & Barto, Exercise 5.12)."""

import math

import numpy as np
from gymnasium.spaces import Discrete, Tuple

from tabgym.envs.grid.description import GOAL, START, WALL, Grid
from tabgym.envs.grid.legend import Legend
from tabgym.envs.grid.tracks import Track, track_rows
from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks
from tabgym.support.aliases import Array, Bools, Ints
from tabgym.support.messages import Keyword, Message

MAX_STATES, MAX_OUTCOMES = 1_000_000, 30_000_000
# What each action adds to the upward and the rightward speed.
PUSHES = np.array([(up, right) for up in (-1, 0, 1) for right in (-1, 0, 1)])


class Racetrack(World):
    """Drive from the starting line over the finish, as fast as can be done without crashing.

    The car passes through the cells nearest to its straight path, one for each unit of its greater
    speed. If it meets a wall or an edge before the finish, it goes back to a random start, at rest.

    Observation: A tuple of the row, the column, the speed upward and the speed to the right.
    Actions: Discrete(9): 3 * (the change of upward speed + 1) + the change of rightward speed + 1.
        The mask forbids those that would stop the car or take a speed out of its range.
    Rewards: -1 a step.
    Episodes: They begin at rest on any start, and end when the car's path meets the finish.

    Args:
        track: "corner", "sweep", the path of a text file, or a list of rows. S is a start, F or G
            the finish, # or X a wall, and . is track, as a space is where nothing else is.
        noise: The chance that an action leaves both speeds as they were.
        max_speed: The most that either speed can be.
        all_directions: Whether speeds may be negative, for tracks that turn left or down.
        legend: The cell that each of your own characters stands for, such as {"+": "G"}.
    """

    def __init__(
        self,
        track: Track = "corner",
        noise: float = 0.1,
        max_speed: int = 4,
        all_directions: bool = False,
        legend: Legend | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.track = Grid(track_rows(track, legend), step_reward=-1, goal_reward=-1)
        noise = checks.number("noise", noise, 0, 1)
        if noise == 1:
            raise ValueError("noise must be below 1, or the car could never move")
        fastest = checks.integer("max_speed", max_speed, 1, 20)
        slowest = -fastest if checks.flag("all_directions", all_directions) else 0
        mdp = _model(self.track.cells, noise, slowest, fastest)
        if not mdp.ending[mdp.reachable].any():
            if all_directions:
                raise ValueError("the car cannot reach the finish: walls cut it off")
            raise ValueError(
                Message(
                    "the car cannot reach the finish going up and right: pass ",
                    Keyword("all_directions", True, of="problem"),
                )
            )
        super().__init__(mdp, render_mode)

    def text(self) -> str:
        """Return the track, with @ for the car and its speeds below."""
        row, column, up, right = self.mdp.states.decode(self.s)
        lines = list(self.track.rows)
        lines[row] = f"{lines[row][:column]}@{lines[row][column + 1 :]}"
        return "\n".join([*lines, f"speed: {up} up, {right} right"])

    def picture(self) -> Picture:
        from tabgym.envs.grid.picture import grid_picture

        row, column, _, _ = self.mdp.states.decode(self.s)
        return grid_picture(self.track, row * self.track.shape[1] + column)


def _model(cells: Array, noise: float, slowest: int, fastest: int) -> MDP:
    shape = (*cells.shape, fastest - slowest + 1, fastest - slowest + 1)
    _require_at_most(math.prod(shape), MAX_STATES, "states")
    states = np.indices(shape).reshape(4, -1).T
    place, speed = states[:, :2], states[:, 2:] + slowest
    kind = cells[place[:, 0], place[:, 1]]
    is_start = (kind == START) & ~speed.any(axis=1)
    is_live = is_start | ((kind != WALL) & (kind != GOAL) & speed.any(axis=1))

    # Each legal pair has two moves: with the speed that was asked for, and with the old one.
    asked = speed[:, None] + PUSHES
    legal = ((slowest <= asked) & (asked <= fastest)).all(axis=2) & asked.any(axis=2)
    pair = np.flatnonzero(legal & is_live[:, None]).repeat(2)
    state, action = np.divmod(pair, len(PUSHES))
    is_obeyed = np.arange(len(pair)) % 2 == 0
    chance = np.where(is_obeyed, 1 - noise, noise)
    new_speed = speed[state] + PUSHES[action] * is_obeyed[:, None]
    new_place, finished, crashed = _drive(cells, place[state], new_speed)
    after = np.ravel_multi_index((*new_place.T, *(new_speed - slowest).T), shape)

    # A crash has an outcome for each start.
    starts = np.flatnonzero(is_start)
    copies = np.where(crashed, len(starts), 1)
    _require_at_most(int(copies.sum()), MAX_OUTCOMES, "outcomes")
    pair, chance, after, finished = (
        np.repeat(column, copies) for column in (pair, chance / copies, after, finished)
    )
    after[crashed.repeat(copies)] = np.tile(starts, crashed.sum())
    outcomes = Outcomes(pair, chance, after, np.full(len(pair), -1.0), finished)
    lows = (0, 0, slowest, slowest)
    space = Tuple(Discrete(size, start=low) for size, low in zip(shape, lows, strict=True))
    return MDP(len(states), len(PUSHES), outcomes, is_start / len(starts), observation_space=space)


def _drive(cells: Array, origin: Ints, speed: Ints) -> tuple[Ints, Bools, Bools]:
    """Where each car stops, whether it finished, and whether it crashed."""
    walled = np.pad(cells, 1, constant_values=WALL)
    place, finished, crashed = origin.copy(), *np.zeros((2, len(origin)), bool)
    length, heading = np.abs(speed).max(axis=1), np.sign(speed) * [-1, 1]
    for step in range(1, length.max() + 1):
        cars = np.flatnonzero((step <= length) & ~finished & ~crashed)
        covered = np.floor(np.abs(speed[cars]) * step / length[cars, None] + 0.5).astype(int)
        reached = origin[cars] + heading[cars] * covered
        kind = walled[reached[:, 0] + 1, reached[:, 1] + 1]
        finished[cars], crashed[cars] = kind == GOAL, kind == WALL
        place[cars[kind != WALL]] = reached[kind != WALL]
    return place, finished, crashed


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"this track has {count:,} {what}, past the limit of {limit:,}: "
            "lower max_speed, or use a smaller track"
        )
