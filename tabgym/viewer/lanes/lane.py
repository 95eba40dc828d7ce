"""What the window shows of one agent or solver, and what it can ask of it."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

from gymnasium import Env

from tabgym.agents.reports.learner import Dial
from tabgym.envs.grid.description import Grid
from tabgym.envs.grid.world import GridWorld
from tabgym.layout.description import Layout
from tabgym.mdp import Model
from tabgym.support.aliases import Array, Bools, Floats


@dataclass
class Tables:
    """A lane's numbers at one moment, by state index. None where it has no such thing.

    Attributes:
        truth: The values that `v` should come to.
        planned: The (state, action) pairs that the last step planned on.
        state: Where the agent is.
        model: The model, for following the policy through a map.
    """

    v: Floats | None = None
    q: Floats | None = None
    greedy: Bools | None = None
    visits: Array | None = None
    truth: Floats | None = None
    traces: dict[int, float] = field(default_factory=dict)
    planned: list[tuple[int, int]] = field(default_factory=list)
    state: int | None = None
    model: Model | None = None

    @property
    def error(self) -> Floats | None:
        return None if self.v is None or self.truth is None else self.v - self.truth


@dataclass
class Curve:
    """A line of a chart. Without `x`, the points are numbered from 1, and are smoothed.

    If it `is_sampled`, nothing is known between its points.
    """

    y: Array
    x: Array | None = None
    from_zero: bool = False
    is_sampled: bool = False


class Lane(ABC):
    """One thing being watched.

    Attributes:
        explanation: A few lines about the last update.
        page: Which page of its layout is shown.
        moment: Changes whenever the environment's own picture should be drawn again.
        can_reset: Whether `reset` will work.
    """

    def __init__(self, name: str, env: Env) -> None:
        self.name, self.env, self.can_reset = name, env, True
        self.explanation: list[str] = []
        self.page, self.moment = 0, 0
        self._laid_out: tuple[Grid | None, int, Layout | None] | None = None

    @property
    def layout(self) -> Layout | None:
        """Where its states go in a picture; None if they cannot be listed."""
        core = self.env.unwrapped
        grid, rows = core.grid if isinstance(core, GridWorld) else None, self.count_rows()
        if self._laid_out is None or self._laid_out[0] is not grid or self._laid_out[1] != rows:
            self._laid_out = grid, rows, self.lay_out()
        return self._laid_out[2]

    @property
    def world(self) -> GridWorld | None:
        """The environment, if it is shown as a map that can be edited."""
        core, layout = self.env.unwrapped, self.layout
        return core if isinstance(core, GridWorld) and layout and layout.grid else None

    @abstractmethod
    def lay_out(self) -> Layout | None:
        """Work out `layout`, as the map or `count_rows` has changed."""

    @abstractmethod
    def dials(self) -> dict[str, Dial]:
        """The settings that can be changed now."""

    @abstractmethod
    def reset(self) -> None:
        """Go back to the beginning, but keep the settings and the map as they now are."""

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

    @property
    def next_step(self) -> str:
        """What the button that takes one step should say."""
        return "Step"

    @property
    def overlays(self) -> set[str]:
        """Which of the overlays that not every lane has this one can show."""
        return set()

    def count_rows(self) -> int:
        """The rows of its tables, if that can change."""
        return 0

    def turn(self, name: str, value: float) -> None:
        """Set one of its dials, if it has it."""
        if dial := self.dials().get(name):
            dial.set(min(value, dial.highest))

    def turn_page(self, direction: int) -> None:
        """Show the next slice of the states, or the one before."""
        if layout := self.layout:
            pages = layout.pages
            self.page = pages[(bisect_left(pages, self.page) + direction) % len(pages)]

    def remember_start(self) -> None:
        """Keep whatever `reset` will need."""
        return

    def follow(self) -> None:
        """Let the page and the environment's own picture catch up with the agent."""
        return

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
