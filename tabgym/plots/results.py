"""Figures of an experiment's results."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabgym.plots.layout import add_labels, add_legend
from tabgym.plots.style import COLOURS, axes_or_new
from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.statistics import Moments
from tabgym.support.text import with_settings

if TYPE_CHECKING:
    from tabgym.experiments import Results

MOST_PANELS = 64
# Settings that span this factor can get a logarithmic axis.
LOGARITHMIC_SPAN = 30
DASHES = ("-", "--", "-.", ":")
AXIS_LABELS = {
    "return": "Return per episode",
    "length": "Steps per episode",
    "reward": "Cumulative reward",
    "gap": "Optimality gap of the greedy policy",
    "value_error": "RMS value error",
    "regret": "Cumulative regret",
    "optimal_actions": "Share of optimal actions",
}


class _Series(NamedTuple):
    """A line that was drawn, its name, and how many of the runs behind it failed."""

    line: Line2D
    name: str
    failed: int


_Draw = Callable[["Results", Axes], list[_Series]]


def learning_curves(
    results: "Results", metric: str | None = None, ax: Any = None, smooth: int = 1
) -> Any:
    """Draw each configuration's mean over seeds, with its 95% band.

    Args:
        results: What `compare` returned. A study gets a panel for each environment.
        metric: The curve to draw; by default "return", or "reward" for a budget of steps.
        ax: The axes to draw on; for a study, a figure or a list of axes. By default, new ones.
        smooth: Each run is first averaged over this many trailing points.

    Returns:
        The axes, or a list of them for a study.
    """
    metric, smooth = results.metric(metric), checks.integer("smooth", smooth, 1)
    if smooth > 1 and not results.runs:
        raise ValueError("smooth needs single runs, which keep_runs=False drops")
    label = AXIS_LABELS.get(metric, metric) + f" (mean of last {smooth})" * (smooth > 1)
    draw = partial(_draw_curves, metric=metric, smooth=smooth)
    return (_panels if results.parts else _one_panel)(results, ax, draw, label)


def parameter_study(
    results: "Results",
    parameter: str,
    metric: str | None = None,
    last: int | None = None,
    ax: Any = None,
) -> Any:
    """Draw the score against one parameter, with a line for each setting of the rest.

    An agent that lacks the parameter is a level line. Settings such as 0.01, 0.1 and 1 get a
    logarithmic axis. A point at which any run failed is left out, since the survivors would
    flatter it.

    Args:
        results: What `compare` returned. A study gets a panel for each environment, unless the
            parameter is a swept option of the environment.
        parameter: The keyword to put on the horizontal axis.
        metric: What to score; by default "return", or "reward" for a budget of steps.
        last: Score only so many last episodes or checkpoints.
        ax: The axes to draw on; for panels, a figure or a list of axes. By default, new ones.

    Returns:
        The axes, or a list of them if there are panels.
    """
    names = {name for configuration in results.configurations for name in configuration}
    checks.choice("parameter", parameter, sorted(names - {"agent", "env"}))
    metric = results.metric(metric)
    has_panels = results.parts and any(parameter in c for c in results.parts[0].configurations)
    draw = partial(_draw_scores, parameter=parameter, metric=metric, last=last)
    return (_panels if has_panels else _one_panel)(
        results, ax, draw, AXIS_LABELS.get(metric, metric)
    )


def aggregate_scores(
    results: "Results", last: int | None = None, anchors: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw each agent's interquartile mean over a study's environments, and its 95% interval.

    Args:
        results: What `compare` returned for a list of environments.
        last: Score only so many last episodes, or checkpoints of the reward.
        anchors: By environment, the returns to count as 0 and 1, as `Results.aggregate` takes them.
        ax: The axes to draw on. By default, new ones.
    """
    table, labels = results.aggregate(last, anchors), results.parts[0].labels
    ax = ax or plt.subplots(figsize=(6.4, 1.4 + 0.35 * len(table)), layout="constrained")[1]
    for row in table.itertuples():
        colour = COLOURS[row.Index % len(COLOURS)]
        ax.plot(
            [row.ci_low, row.ci_high],
            [row.Index] * 2,
            color=colour,
            linewidth=8,
            alpha=0.4,
            solid_capstyle="butt",
        )
        ax.plot(row.iqm, row.Index, "o", color=colour)
    ax.set_yticks(range(len(table)), labels, parse_math=False)
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel="Normalised score (0 is random, 1 is optimal)")
    ax.set_title("Interquartile mean and 95% interval", size="medium")
    ax.grid(alpha=0.25, axis="x")
    return ax


def require_few_panels(count: int) -> None:
    """Refuse a figure that would be too large to draw or to read."""
    if count > MOST_PANELS:
        raise ValueError(
            f"a figure has at most {MOST_PANELS} panels, not {count}: plot one environment at a "
            "time from Python, with results.on(env).plot()"
        )


def _one_panel(results: "Results", ax: Axes | None, draw: _Draw, ylabel: str) -> Axes:
    ax = axes_or_new(ax)
    series = draw(results, ax)
    ax.grid(alpha=0.25)
    add_legend([ax], [s.line for s in series], [_noting(s.name, s.failed) for s in series])
    where = f"{len(results.parts)} environments" if results.parts else results.env
    add_labels([ax], [f"{where}: mean and 95% interval, {len(results.seeds):,} seeds"], ylabel)
    return ax


def _panels(results: "Results", where: Any, draw: _Draw, ylabel: str) -> list[Axes]:
    """Draw each environment on one of the axes given, or on a figure, with one legend for all."""
    count = len(results.parts)
    if where is None or isinstance(where, Figure):
        axes = _new_panels(where, count, len(results.parts[0].configurations))
    elif len(axes := list(np.ravel(where))) != count:
        raise ValueError(f"give {count} axes, one for each environment, or plot results.on(env)")
    drawn = [draw(part, ax) for part, ax in zip(results.parts, axes, strict=True)]
    names = [
        _noting(same[0].name, sum(s.failed for s in same)) for same in zip(*drawn, strict=True)
    ]
    caption = f"Mean and 95% interval, {len(results.seeds):,} seeds"
    add_legend(axes, [s.line for s in drawn[0]], names, caption)
    add_labels(axes, [_noting(part.env, len(part.failures)) for part in results.parts], ylabel)
    for ax in axes:
        ax.grid(alpha=0.25)
    return axes


def _new_panels(figure: Figure | None, count: int, n_lines: int) -> list[Axes]:
    require_few_panels(count)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = figure or plt.figure(layout="constrained")
    figure.set_size_inches(4.4 * columns, 3.4 * rows + 0.5 + 0.1 * n_lines / columns)
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _noting(name: str, failed: int) -> str:
    return name + f" [{failed} failed]" * bool(failed)


def _draw_curves(results: "Results", ax: Axes, metric: str, smooth: int) -> list[_Series]:
    failed, series = Counter(failure[0] for failure in results.failures), []
    for index, name in enumerate(results.labels):
        x, *band = results.curve(index, metric)
        if smooth > 1:
            smoothed = _trailing_mean(results.values(metric)[index], smooth)
            band = list(Moments.of(smoothed).interval())
        label = _noting(name, failed[index])
        line = _draw_band(ax, index, x, *(y[: len(x)] for y in band), label=label)
        series.append(_Series(line, name, failed[index]))
    ax.set_xlabel("Episode" if metric in ("return", "length") else results.unit.capitalize())
    return series


def _draw_scores(
    results: "Results", ax: Axes, parameter: str, metric: str, last: int | None
) -> list[_Series]:
    table = results.summary(metric, last)
    bands = table[["mean", "ci_low", "ci_high"]].where(table["failed"] == 0).to_numpy()
    groups: dict[str, list[int]] = {}
    for index in range(len(results.configurations)):
        groups.setdefault(_line_of(results, index, parameter), []).append(index)
    settings = {i: c[parameter] for i, c in enumerate(results.configurations) if parameter in c}
    numeric = all(isinstance(setting, (int, float)) for setting in settings.values())
    if numeric:
        _choose_scale(ax, sorted(set(filter(math.isfinite, settings.values()))))
    series = []
    for number, (name, rows) in enumerate(groups.items()):
        if rows[0] in settings:
            rows = sorted(rows, key=settings.__getitem__) if numeric else rows
            x = [settings[i] if numeric else str(settings[i]).replace("$", r"\$") for i in rows]
            line = _draw_band(ax, number, x, *bands[rows].T, marker="o", label=name)
        else:
            line = _draw_level(ax, number, bands[rows[0]], name)
        series.append(_Series(line, name, int(table["failed"][rows].sum())))
    ax.set_xlabel(parameter, parse_math=False)
    return series


def _choose_scale(ax: Axes, settings: list[float]) -> None:
    """Use logarithms if the sorted settings span a wide range and crowd at its lower end."""
    positive = [setting for setting in settings if setting > 0]
    if not positive or settings[0] < 0 or positive[-1] < LOGARITHMIC_SPAN * positive[0]:
        return
    if positive[(len(positive) - 1) // 2] <= positive[-1] / 4:
        if settings[0] == 0:  # This scale is linear near 0, which has no logarithm.
            ax.set_xscale("symlog", linthresh=positive[0])
        else:
            ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")


def _line_of(results: "Results", index: int, parameter: str) -> str:
    """The label that a configuration shares with those that differ only in `parameter`."""
    if not results.parts:
        return results.label(results.configurations[index], omit=parameter)
    labels = results.parts[0].labels
    worlds = [_world_without(c, parameter, results) for c in results.configurations[:: len(labels)]]
    place, own = divmod(index, len(labels))
    return f"{labels[own]} on {worlds[place]}" if len(set(worlds)) > 1 else labels[own]


def _world_without(configuration: dict[str, Any], option: str, results: "Results") -> str:
    """An environment's label, less one of its swept options."""
    swept = results.parts[0].env_settings
    name = configuration["env"].rpartition(f" ({next(iter(swept))}=")[0]
    columns = list(configuration)[1 : 1 + len(swept)]
    return with_settings(name, {c: configuration[c] for c in columns if c != option})


def _style(index: int) -> dict[str, Any]:
    dashes = DASHES[(index + index // len(COLOURS)) % len(DASHES)]
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": dashes}


def _draw_band(
    ax: Axes, index: int, x: Any, mean: Floats, low: Floats, high: Floats, **style: Any
) -> Line2D:
    style |= _style(index)
    ax.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
    return ax.plot(x, mean, markersize=3, **style)[0]


def _draw_level(ax: Axes, index: int, band: Floats, label: str) -> Line2D:
    (mean, low, high), style = band, _style(index)
    if math.isfinite(low) and math.isfinite(high):
        ax.axhspan(low, high, color=style["color"], alpha=0.1, linewidth=0)
    return ax.axhline(mean, label=label, **style)


def _trailing_mean(rows: Floats, window: int) -> Floats:
    import pandas as pd

    means = pd.DataFrame(rows.T).rolling(window, min_periods=1).mean().to_numpy().T
    return np.where(np.isnan(rows), np.nan, means)
