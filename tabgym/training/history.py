"""What a run of episodes produced."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tabgym.compiler import Buffer, unchecked
from tabgym.support import checks
from tabgym.support.arrays import Array, Bools, Floats, Ints
from tabgym.support.statistics import Moments
from tabgym.support.tables import frame_of

if TYPE_CHECKING:
    import pandas as pd

NO_LIMIT = 2**62
MAX_EPISODES = 250_000_000


class Episode(NamedTuple):
    """What a callback is told about the episode that just finished. `number` counts from 1."""

    number: int
    total_reward: float
    length: int
    terminated: bool


class Progress(NamedTuple):
    """What a callback is told every so many steps.

    Attributes:
        steps: The steps so far.
        episodes: The episodes finished so far.
        total_reward: The reward so far.
        mean_reward: The reward a step since the last call.
    """

    steps: int
    episodes: int
    total_reward: float
    mean_reward: float


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """The finished episodes, and the rewards, of one call of `train` or `evaluate`.

    Attributes:
        returns: The undiscounted sum of each episode's rewards.
        lengths: The number of steps in each.
        terminated: Whether each reached an ending, as opposed to running out of time.
        cut_off: How many tabgym stopped because the environment had no time limit of its own.
        steps: All steps taken, those of an unfinished last episode included.
        engine: "compiled" or "python". A run that switched midway counts as compiled.
        why_python: If the compiled engine could not be used, or left steps to Python, the reason.
        checkpoints: Step counts, spread evenly over a budget of steps. The last is `steps`.
        totals: The reward earned by each of those, whether or not any episode ended.
    """

    returns: Floats
    lengths: Ints
    terminated: Bools
    cut_off: int
    steps: int
    engine: str
    why_python: str | None
    checkpoints: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    totals: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def mean_reward(self) -> float:
        """The reward a step, over all steps; NaN if there were none."""
        return float(self.totals[-1] / self.steps) if len(self.totals) else math.nan

    @property
    def mean_rewards(self) -> Floats:
        """The reward a step between each checkpoint and the one before it."""
        return np.diff(self.totals, prepend=0) / np.diff(self.checkpoints, prepend=0)

    def to_frame(self, per: str | None = None) -> "pd.DataFrame":
        """A row for each "episode" or "checkpoint"; by default episodes, if any finished."""
        per = per or ("episode" if len(self.returns) else "checkpoint")
        if checks.choice("kind of row", per, ("episode", "checkpoint")) == "checkpoint":
            return frame_of(
                step=self.checkpoints, reward=self.totals, mean_reward=self.mean_rewards
            )
        columns = {"return": self.returns, "length": self.lengths, "terminated": self.terminated}
        return frame_of(episode=np.arange(1, len(self.returns) + 1), **columns)

    @property
    def interval(self) -> tuple[float, float]:
        """Student's 95% interval of the mean return; NaN with fewer than two episodes.

        It measures a policy only if that stayed the same throughout, as it does in `evaluate`.
        """
        if len(self.returns) < 2:
            return math.nan, math.nan
        _, low, high = Moments.of(self.returns[:, None]).interval()
        return float(low[0]), float(high[0])

    def __repr__(self) -> str:
        return f"<History: {len(self.returns):,} episodes, {self.steps:,} steps, {self.engine}>"


def require_few_episodes(count: int) -> None:
    """Refuse more episodes than a history can hold."""
    if count > MAX_EPISODES:
        raise ValueError(
            f"the run is past the limit of {MAX_EPISODES:,} episodes, all of which its history "
            "keeps: use several shorter runs"
        )


@unchecked
class Tally(Buffer):
    """Counts steps and rewards for either engine. `length` is the number of finished episodes."""

    columns = ("returns", "lengths", "terminated")

    def __init__(self, episode_limit: int) -> None:
        # Growing interrupts compiled code, which is slow to resume.
        super().__init__(capacity=4096)
        self.returns = np.zeros(self.capacity)
        self.lengths = np.zeros(self.capacity, np.int64)
        self.terminated = np.zeros(self.capacity, bool)
        self.episode_limit = episode_limit
        self.steps, self.episode_steps, self.episode_return = 0, 0, 0.0
        self.in_episode = False
        self.total_reward = 0.0
        self.note_totals_at([])
        self.charge_by(np.zeros((0, 0, 0)), 0)

    def charge_by(self, losses: Floats, horizon: int) -> None:
        """Have `charge` add up these losses, which go by (steps left, state, action)."""
        self.losses, self.loss_horizon = losses, horizon
        self.lost, self.lossless_steps = 0.0, 0

    def charge(self, state: int, action: int) -> None:
        """Add the loss of the step just counted. The last table holds for longer times too."""
        left = max(0, min(self.loss_horizon - self.episode_steps, len(self.losses) - 1))
        loss = float(self.losses[left, state, action])
        self.lost += loss
        if loss == 0:
            self.lossless_steps += 1

    def note_totals_at(self, steps: Sequence[int]) -> None:
        """Have `totals` record the reward earned by each of these ascending step counts."""
        self.marks, self.totals = np.array([*steps, NO_LIMIT]), np.zeros(len(steps))
        self.marked, self.next_mark = 0, int(self.marks[0])

    def count_step(self, reward: float) -> bool:
        """Return whether the episode has used up its time."""
        self.steps += 1
        self.episode_steps += 1
        self.episode_return += reward
        self.total_reward += reward
        if self.steps == self.next_mark:
            self.totals[self.marked] = self.total_reward
            self.marked += 1
            self.next_mark = int(self.marks[self.marked])
        return self.episode_steps >= self.episode_limit

    def count_episode(self, terminated: bool) -> None:
        self.returns[self.length] = self.episode_return
        self.lengths[self.length] = self.episode_steps
        self.terminated[self.length] = terminated
        self.length += 1
        self.episode_steps, self.episode_return, self.in_episode = 0, 0.0, False

    def grow(self) -> None:
        """A budget of steps does not tell in advance how many episodes it will hold."""
        require_few_episodes(self.length)
        super().grow()

    def reward_curve(self) -> tuple[Ints, Floats]:
        """The marks that were passed and the last step, with the reward earned by each."""
        passed = self.marks[: self.marked] < self.steps
        marks = np.append(self.marks[: self.marked][passed], self.steps)
        totals = np.append(self.totals[: self.marked][passed], self.total_reward)
        return marks[marks > 0], totals[marks > 0]

    def finished(self) -> list[Array]:
        """The columns without their spare rows."""
        return [getattr(self, name)[: self.length].copy() for name in self.columns]

    def last_episode(self) -> Episode:
        last = self.length - 1
        return Episode(self.length, *(getattr(self, name)[last].item() for name in self.columns))
