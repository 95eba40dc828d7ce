"""What a run of episodes produced."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tabgym.support import checks, notebook_html
from tabgym.support.aliases import Bools, DataFrame, Floats, Ints
from tabgym.support.frames import frame_of
from tabgym.support.statistics import Moments
from tabgym.support.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_EPISODES = 250_000_000


class Episode(NamedTuple):
    """What a callback is told about the episode that just finished.

    Attributes:
        number: Which episode it was, counting from 1.
        total_reward: The undiscounted sum of its rewards.
        length: The number of its steps.
        terminated: Whether it reached an ending, as opposed to running out of time.
    """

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

    def to_frame(self, per: str | None = None) -> DataFrame:
        """Return the run as a pandas table.

        Args:
            per: "episode" gives the columns episode, return, length and terminated, and
                "checkpoint" gives step, reward and mean_reward. The default is "episode" if any
                episode finished.
        """
        if self._unit(per) == "checkpoint":
            return frame_of(
                step=self.checkpoints, reward=self.totals, mean_reward=self.mean_rewards
            )
        columns = {"return": self.returns, "length": self.lengths, "terminated": self.terminated}
        return frame_of(episode=np.arange(1, len(self.returns) + 1), **columns)

    def plot(
        self,
        per: str | None = None,
        ax: "Axes | None" = None,
        smooth: int | None = None,
        label: str | None = None,
    ) -> "Axes":
        """Draw the learning curve, and return its Matplotlib axes.

        Args:
            per: "episode" draws the mean of the latest returns, with a pale band out to the single
                returns. "checkpoint" draws the reward a step. The default is as in `to_frame`.
            ax: The axes to draw on. By default they are those of a new figure.
            smooth: How many of the latest points to average. The default is a twentieth of the
                episodes, or one checkpoint.
            label: What the legend calls this run, where several share the axes.
        """
        from tabgym.plots.history import draw_history

        return draw_history(self, self._unit(per), ax, smooth, label)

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
        episodes = counted(len(self.returns), "episode")
        return f"<History: {episodes}, {counted(self.steps, 'step')}, {self.engine}>"

    def _repr_html_(self) -> str:
        episodes = counted(len(self.returns), "episode")
        figures = {
            "Mean return": self.returns.mean() if len(self.returns) else None,
            "Reward a step": self.mean_reward if self.steps else None,
            "Episodes cut off": self.cut_off or None,
            "Engine": self.engine + f" ({self.why_python})" * bool(self.why_python),
        }
        title = f"History of {episodes} and {counted(self.steps, 'step')}"
        fifths = notebook_html.table(self._fifths()) if len(self.returns) else ""
        return notebook_html.card(title, notebook_html.facts(figures), fifths)

    def _fifths(self) -> DataFrame:
        """The means over each fifth of the episodes, which show whether the agent improved."""
        edges = np.unique(np.arange(6) * len(self.returns) // 5)
        parts = [slice(first, last) for first, last in pairwise(edges)]
        columns = {
            "episodes": [f"{part.start + 1:,} to {part.stop:,}" for part in parts],
            "mean return": [self.returns[part].mean() for part in parts],
            "mean length": [self.lengths[part].mean() for part in parts],
            "terminated": [f"{self.terminated[part].mean():.1%}" for part in parts],
        }
        return frame_of(**columns)

    def _unit(self, per: str | None) -> str:
        per = per or ("episode" if len(self.returns) else "checkpoint")
        return checks.choice("kind of row", per, ("episode", "checkpoint"))


def require_few_episodes(count: int) -> None:
    """Refuse more episodes than a history can hold."""
    if count > MAX_EPISODES:
        raise ValueError(
            f"the run is past the limit of {MAX_EPISODES:,} episodes, all of which its history "
            "keeps: use several shorter runs"
        )
