"""One description of a grid, from which its model and its picture both come."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks
from tabgym.support.aliases import Array, Bools, Floats, Ints

MAX_CELLS = 4_000_000
START, GOAL, WALL, CLIFF, HOLE, FLOOR = "SG#CH."
Cell = tuple[int, int]
UP, RIGHT, DOWN, LEFT = (-1, 0), (0, 1), (1, 0), (0, -1)
COMPASS = (UP, RIGHT, DOWN, LEFT)
KING = (*COMPASS, (-1, 1), (1, 1), (1, -1), (-1, -1))
STAY = (0, 0)
ARROWS = dict(zip(KING, "↑→↓←↗↘↙↖", strict=True))


class Jump(NamedTuple):
    """Any action in the cell `source` leads to `target`."""

    source: Cell
    target: Cell
    reward: float


def moves_of(king: bool, stay: bool) -> tuple[Cell, ...]:
    """The four moves or a king's eight, and then perhaps staying put."""
    return (KING if checks.flag("king", king) else COMPASS) + (STAY,) * checks.flag("stay", stay)


def require_cells(height: int, width: int) -> None:
    """Refuse a map past the limit, before anything is allocated."""
    if height * width > MAX_CELLS:
        raise ValueError(f"a {height:,} × {width:,} map is past the limit of {MAX_CELLS:,} cells")


@dataclass(frozen=True)
class Grid:
    """A rectangle of cells. The state is row * width + column.

    A step pays the reward of the cell where it lands. A goal or a hole ends the episode; a cliff
    sends the agent back to the first start.

    Attributes:
        rows: One character for each cell.
        moves: The (row, column) step of each action.
        bump_reward: If not None, what a move into an edge or a wall pays instead.
        slip: The probability of moving at right angles instead, half to each side.
        wind: How many cells upward each column blows whoever leaves it. Walls give shelter.
        gusts: Whether a wind is one more or one less a third of the time each.
        rewards: What landing in particular cells pays, in place of the reward of their kind.
        exit_step: Whether entering a goal or a hole is an ordinary step. Any action there then
            ends the episode and pays the cell's reward.
        legend: What its map was read with, so that a saved copy can be read in the same way.
    """

    rows: tuple[str, ...]
    moves: tuple[Cell, ...] = COMPASS
    step_reward: float = 0.0
    goal_reward: float = 1.0
    hole_reward: float = 0.0
    cliff_reward: float = -1.0
    bump_reward: float | None = None
    slip: float = 0.0
    wind: Sequence[int] | None = None
    gusts: bool = False
    jumps: tuple[Jump, ...] = ()
    icy: bool = False
    rewards: Mapping[Cell, float] = field(default_factory=dict)
    exit_step: bool = False
    legend: Mapping[str, str] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        height, width = self.shape
        require_cells(height, width)
        for name in ("step_reward", "goal_reward", "hole_reward", "cliff_reward"):
            checks.number(name, getattr(self, name))
        checks.number("slip", self.slip, 0, 1)
        checks.flag("gusts", self.gusts)
        checks.flag("exit_step", self.exit_step)
        if self.wind is not None:
            if np.shape(self.wind) != (width,):
                raise ValueError(f"wind must be a list of {width} numbers, one for each column")
            for strength in self.wind:
                checks.integer("wind", strength, -100, 100)
        self._check_rewards()

    def _check_rewards(self) -> None:
        if not isinstance(self.rewards, Mapping) or any(np.shape(c) != (2,) for c in self.rewards):
            raise TypeError("rewards must be a dict by row and column, such as {(0, 2): 5}")
        for (row, column), reward in self.rewards.items():
            checks.integer("a row in rewards", row, 0, self.shape[0] - 1)
            checks.integer("a column in rewards", column, 0, self.shape[1] - 1)
            checks.number("a reward", reward)
            if self.rows[row][column] == WALL:
                raise ValueError(
                    f"the cell {row, column} in rewards is a wall, which is never entered"
                )

    @property
    def shape(self) -> Cell:
        """The height and the width."""
        return len(self.rows), len(self.rows[0])

    @cached_property
    def cells(self) -> Array:
        """The characters as an array of that shape."""
        return np.array(self.rows).view("U1").reshape(self.shape)

    @cached_property
    def walkable(self) -> Bools:
        """The cells where an agent can stand and act."""
        return np.isin(self.cells, (START, FLOOR)) | (self.exits & self.exit_step)

    @cached_property
    def exits(self) -> Bools:
        """The goals and the holes."""
        return np.isin(self.cells, (GOAL, HOLE))

    @cached_property
    def pays_only_at_the_goal(self) -> bool:
        """Whether every episode that ends has the same return."""
        hazards = np.isin(self.cells, (HOLE, CLIFF)).any()
        return not (self.step_reward or self.bump_reward or self.jumps or self.rewards or hazards)

    @cached_property
    def pay(self) -> Floats:
        """What landing in each cell pays."""
        pay = np.select(
            [self.cells == GOAL, self.cells == HOLE, self.cells == CLIFF],
            [self.goal_reward, self.hole_reward, self.cliff_reward],
            float(self.step_reward),
        )
        for cell, reward in self.rewards.items():
            pay[cell] = reward
        return pay

    def with_cells(self, changes: Mapping[Cell, str]) -> "Grid":
        """Return a copy in which these cells have other characters, and their kind's reward."""
        cells = self.cells.copy()
        for cell, kind in changes.items():
            cells[cell] = kind
        rows = tuple(cells.view(f"U{self.shape[1]}").ravel().tolist())
        rewards = {cell: reward for cell, reward in self.rewards.items() if cell not in changes}
        return replace(self, rows=rows, rewards=rewards)

    def with_rewards(self, changes: Mapping[Cell, float]) -> "Grid":
        """Return a copy in which these cells, unless they are walls, pay other rewards."""
        rewards = {cell: paid for cell, paid in changes.items() if self.cells[cell] != WALL}
        return replace(self, rewards={**self.rewards, **rewards})

    def model(self, also_walkable: Bools | None = None) -> MDP:
        """Return the dynamics. An agent in an `also_walkable` cell can walk off it, wall or not."""
        kinds = self.cells.ravel()
        active = (self.walkable if also_walkable is None else self.walkable | also_walkable).ravel()
        here = np.flatnonzero(active)
        variants = [list(self._variants(move)) for move in self.moves]
        shape = (len(kinds), len(self.moves), len(variants[0]))
        landing = np.empty(shape, np.uint32)
        landing[:] = np.arange(len(kinds))[:, None, None]
        probability, reward = np.zeros(shape), np.zeros(shape)
        probability[:, :, 0] = 1
        exits = self.exits.ravel()
        pay = np.where(exits & self.exit_step, self.step_reward, self.pay.ravel())
        starts = kinds == START
        for action, options in enumerate(variants):
            for k, (chance, move, gust) in enumerate(options):
                there = self._landing(here, move, gust)
                probability[here, action, k], reward[here, action, k] = chance, pay[there]
                if self.bump_reward is not None:
                    reward[here[there == here], action, k] = self.bump_reward
                landing[here, action, k] = np.where(kinds[there] == CLIFF, starts.argmax(), there)
        for source, target, paid in self.jumps:
            if self.walkable[source] and self.cells[target] not in (WALL, CLIFF):
                state, following = np.ravel_multi_index(np.transpose([source, target]), self.shape)
                landing[state], reward[state] = following, paid
        ends = exits[landing] & (not self.exit_step)
        if self.exit_step:
            landing[exits] = np.flatnonzero(exits)[:, None, None]
            reward[exits], ends[exits] = self.pay.ravel()[exits, None, None], True
        ends[~active] = True
        pair = np.arange(shape[0] * shape[1], dtype=np.int32).repeat(shape[2])
        outcomes = Outcomes(pair, *(x.ravel() for x in (probability, landing, reward, ends)))
        return MDP(*shape[:2], outcomes, starts / starts.sum())

    def _variants(self, move: Cell) -> Iterator[tuple[float, Cell, int]]:
        """(probability, move, gust). Slips are in the order that Gymnasium lists them."""
        turns = [(1.0, move)]
        if self.slip:
            # The straight moves are listed in turning order, and so are the diagonal ones.
            ring = [other for other in self.moves if other.count(0) == move.count(0)]
            place, side = ring.index(move), self.slip / 2
            before, after = ring[place - 1], ring[(place + 1) % len(ring)]
            turns = [(side, before), (1 - self.slip, move), (side, after)]
        gusts = (-1, 0, 1) if self.gusts else (0,)
        return ((chance / len(gusts), turn, gust) for chance, turn in turns for gust in gusts)

    def _landing(self, states: Ints, move: Cell, gust: int) -> Ints:
        height, width = self.shape
        walls = self.cells == WALL
        row, column = np.divmod(states, width)
        wanted_row, wanted_column = row + move[0], np.clip(column + move[1], 0, width - 1)
        free = ~walls[np.clip(wanted_row, 0, height - 1), wanted_column]
        wanted_row, new_column = (
            np.where(free, wanted_row, row),
            np.where(free, wanted_column, column),
        )
        new_row = np.clip(wanted_row, 0, height - 1)
        if self.wind is not None:
            # The move and the wind are added before the edge stops either.
            strength = np.array(self.wind, int)[column]
            blown_to = np.clip(wanted_row - strength - gust * (strength != 0), 0, height - 1)
            for _ in range(np.abs(blown_to - new_row).max()):
                nudged = new_row + np.sign(blown_to - new_row)
                new_row = np.where(walls[nudged, new_column], new_row, nudged)
        return np.asarray(new_row * width + new_column)
