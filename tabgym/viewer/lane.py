"""What the window shows of one agent or solver, and what it can ask of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.envs.grid.description import Grid
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.naming import keeps_actions
from tabgym.mdp.adapters import layers
from tabgym.support.arrays import Array, Bools, Floats


@dataclass
class Tables:
    """A lane's numbers at one moment, by state index. None where it has no such thing."""

    v: Floats | None = None
    q: Floats | None = None
    greedy: Bools | None = None
    visits: Array | None = None
    truth: Floats | None = None
    traces: dict[int, float] = field(default_factory=dict)
    planned: list[tuple[int, int]] = field(default_factory=list)
    state: int | None = None


@dataclass
class Curve:
    """A line of a chart. Without `x`, the points are numbered from 1, and are smoothed."""

    y: Array
    x: Array | None = None
    from_zero: bool = False


class Lane(ABC):
    """One thing being watched.

    Attributes:
        explanation: A few lines about the last update.
        has_board: Whether its tables are by cell and move, so that they can be drawn on the grid.
    """

    def __init__(self, name: str, env: gym.Env[Any, Any]) -> None:
        self.name, self.env = name, env
        self.explanation: list[str] = []
        core = env.unwrapped
        self.world = core if isinstance(core, GridWorld) else None
        is_mapped = any(isinstance(layer, gym.ObservationWrapper) for layer in layers(env))
        keeps_states = not is_mapped and env.observation_space is core.observation_space
        self.has_board = bool(self.world) and keeps_states and keeps_actions(env)

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def advance(self, steps: int, until_episode: int | None = None) -> None:
        """Make so many steps, or stop once so many episodes have finished."""

    @abstractmethod
    def tables(self) -> Tables: ...

    @abstractmethod
    def status(self) -> str: ...

    @abstractmethod
    def curves(self) -> dict[tuple[str, str], Curve]:
        """Lines by their chart's title and the label of its x axis."""

    @property
    def episodes(self) -> int:
        return 0

    def idle(self) -> bool:
        """Use a slow tick for something other than a step, if anything is waiting to be shown."""
        return False

    def hurry(self) -> None:
        """Get ready to go fast."""
        return

    def refresh(self, wait: bool) -> None:
        """Collect what is being worked out in the background."""
        return

    def redraw(self, grid: Grid) -> None:
        assert self.world is not None
        self.world.redraw(grid)

    def close(self) -> Any:
        """Stop, and return the result for the caller of `watch`."""
        return None


def ties(probabilities: Floats) -> Bools:
    top = probabilities.max(axis=1, keepdims=True)
    return np.asarray((probabilities == top) & (top > 0))
