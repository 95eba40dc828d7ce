"""The learning curve of a single run."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from tabgym.plots.layout import literal_legend
from tabgym.plots.style import COLOURS, axes_or_new
from tabgym.support import checks
from tabgym.support.aliases import Floats, Ints

if TYPE_CHECKING:
    from tabgym.training.history import History

# A figure is about this many pixels wide, so more points would only take longer to draw.
MOST_POINTS = 1000


def draw_history(
    history: "History", per: str, ax: Axes | None, smooth: int | None, label: str | None
) -> Axes:
    """Draw what `History.plot` describes."""
    if smooth is not None:
        smooth = checks.integer("smooth", smooth, 1)
    ax = axes_or_new(ax)
    if per == "episode":
        _draw_returns(ax, history.returns, smooth or max(1, len(history.returns) // 20))
    else:
        _draw_rewards(ax, history.checkpoints, history.totals, smooth or 1)
    if label is not None:
        ax.lines[-1].set_label(label)
        named = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
        literal_legend(ax, named, [str(line.get_label()) for line in named])
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.grid(alpha=0.25)
    return ax


def _draw_returns(ax: Axes, returns: Floats, window: int) -> None:
    count = len(returns)
    ends = np.linspace(1, count, min(count, MOST_POINTS)).round().astype(np.int64)
    starts = np.maximum(ends - window, 0)
    totals = np.zeros(count + 1)
    np.cumsum(returns, out=totals[1:])
    means = (totals[ends] - totals[starts]) / (ends - starts)
    (line,) = ax.plot(ends, means, color=_next_colour(ax), marker="o" if count == 1 else "")
    if count > MOST_POINTS or (count and window > 1):
        # The band spans the episodes since the last point, so that no extreme one is hidden.
        firsts = np.append(0, ends[:-1])
        low, high = np.minimum.reduceat(returns, firsts), np.maximum.reduceat(returns, firsts)
        low, high = np.minimum(low, means), np.maximum(high, means)
        style: dict[str, Any] = {"color": line.get_color(), "alpha": 0.18, "linewidth": 0}
        ax.fill_between(ends, low, high, label="_nolegend_", **style)
        _fit_to_the_means(ax, window)
    label = f"Return (mean of last {window:,} episodes)" if window > 1 else "Return"
    ax.set(xlabel="Episode", ylabel=label)


def _fit_to_the_means(ax: Axes, window: int) -> None:
    """A few ruinous episodes, as the first often are, must not flatten the curves."""
    means = np.concatenate([np.asarray(line.get_xydata()) for line in ax.lines])
    settled = means[means[:, 0] >= min(window, means[:, 0].max()), 1]
    if spread := np.ptp(settled):
        low, high = ax.dataLim.intervaly
        margin = 0.05 * spread
        ax.set_ylim(
            max(low, settled.min() - spread) - margin, min(high, settled.max() + spread) + margin
        )


def _draw_rewards(ax: Axes, checkpoints: Ints, totals: Floats, window: int) -> None:
    steps, earned = np.append(0, checkpoints), np.append(0, totals)
    starts = np.maximum(np.arange(1, len(steps)) - window, 0)
    means = (totals - earned[starts]) / (checkpoints - steps[starts])
    ax.plot(checkpoints, means, color=_next_colour(ax), marker="o" if len(means) == 1 else "")
    ax.set(xlabel="Step", ylabel="Reward a step")


def _next_colour(ax: Axes) -> str:
    """Runs that are drawn on the same axes get different colours."""
    return COLOURS[len(ax.lines) % len(COLOURS)]
