"""Matplotlib figures. Each function draws on the axes given, or on new ones, and returns them."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem, opened
from tabgym.envs.grid.description import FLOOR, START, WALL
from tabgym.envs.grid.world import GridWorld
from tabgym.planning.bellman import policy_table
from tabgym.planning.problem import as_mdp
from tabgym.support import checks
from tabgym.support.arrays import Floats, Ints
from tabgym.support.statistics import Moments
from tabgym.support.tables import with_settings

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "aggregate_scores",
    "blackjack_policy",
    "learning_curves",
    "parameter_study",
    "value_map",
]

# Okabe and Ito's colours. Line styles repeat the distinction for those who see none of them.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
MOST_PANELS = 64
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


class _Results(Protocol):
    """What the figures read from `tabgym.Results`, which imports this module to plot itself."""

    env: str
    unit: str
    seeds: Ints
    configurations: list[dict[str, Any]]
    env_settings: dict[str, Any]
    runs: dict[str, Floats]

    @property
    def parts(self) -> "Sequence[_Results]": ...
    @property
    def labels(self) -> list[str]: ...
    def label(self, configuration: dict[str, Any], omit: str | None = None) -> str: ...
    def metric(self, name: str | None) -> str: ...
    def values(self, metric: str) -> Floats: ...
    def curve(self, configuration: int, metric: str) -> tuple[Ints, Floats, Floats, Floats]: ...
    def summary(self, metric: str | None, last: int | None = None) -> "pd.DataFrame": ...
    def aggregate(self, last: int | None, anchors: Any) -> "pd.DataFrame": ...


def learning_curves(
    results: _Results, metric: str | None = None, ax: Any = None, smooth: int = 1
) -> Any:
    """The mean over seeds with its 95% band. Each run is first averaged over `smooth` points.

    A study has a panel for each environment. It takes a figure or a list of axes.
    """
    metric, smooth = results.metric(metric), checks.integer("smooth", smooth, 1)
    if smooth > 1 and not results.runs:
        raise ValueError("smooth needs single runs, which keep_runs=False drops")
    if results.parts:
        return _panels(results, ax, lambda part, ax: learning_curves(part, metric, ax, smooth))
    ax, failed = _axes(ax), results.summary(metric)["failed"]
    lines = []
    for index in range(len(results.configurations)):
        x, *band = results.curve(index, metric)
        if smooth > 1:
            band = list(
                Moments.of(_trailing_mean(results.values(metric)[index], smooth)).interval()
            )
        lines.append(_banded(ax, index, x, *(y[: len(x)] for y in band)))
    names = [
        label + f" [{n} failed]" * bool(n) for label, n in zip(results.labels, failed, strict=True)
    ]
    unit = "episode" if metric in ("return", "length") else results.unit
    ax.set_xlabel(unit.capitalize())
    ax.set_ylabel(AXIS_LABELS.get(metric, metric) + f" (mean of last {smooth})" * (smooth > 1))
    return _finish(ax, results, lines, names)


def parameter_study(
    results: _Results,
    parameter: str,
    metric: str | None = None,
    last: int | None = None,
    ax: Any = None,
) -> Any:
    """The score against one parameter, a line for each setting of the rest.

    A point at which any run failed is left out, since the survivors would flatter it. A study
    has a panel for each environment, unless the parameter is a swept option of theirs.
    """
    names = {name for configuration in results.configurations for name in configuration}
    checks.choice("parameter", parameter, sorted(names - {"agent", "env"}))
    if results.parts and any(parameter in c for c in results.parts[0].configurations):
        return _panels(results, ax, lambda p, ax: parameter_study(p, parameter, metric, last, ax))
    table, ax = results.summary(metric, last), _axes(ax)
    groups: dict[str, list[int]] = {}
    for index, configuration in enumerate(results.configurations):
        if parameter in configuration:
            groups.setdefault(_line_of(results, index, parameter), []).append(index)
    settings = [configuration.get(parameter) for configuration in results.configurations]
    numeric = all(isinstance(settings[i], (int, float)) for rows in groups.values() for i in rows)
    lines = []
    for number, rows in enumerate(groups.values()):
        rows = sorted(rows, key=settings.__getitem__) if numeric else rows  # type: ignore[arg-type]
        x = [settings[i] if numeric else str(settings[i]).replace("$", r"\$") for i in rows]
        band = table.loc[rows, ["mean", "ci_low", "ci_high"]].where(table["failed"] == 0)
        lines.append(_banded(ax, number, x, *band.to_numpy().T, marker="o"))
    ax.set_xlabel(parameter, parse_math=False)
    metric = results.metric(metric)
    ax.set_ylabel(AXIS_LABELS.get(metric, metric))
    return _finish(ax, results, lines, list(groups))


def aggregate_scores(
    results: _Results, last: int | None = None, anchors: Any = None, ax: Axes | None = None
) -> Axes:
    """Each agent's interquartile mean over a study's environments, as `aggregate` gives it."""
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


def value_map(
    env: Problem, v: ArrayLike, policy: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """A grid's state values, with arrows for `policy`: indices, or probabilities to show ties."""
    with opened(env) as env:
        world = env.unwrapped
    if not isinstance(world, GridWorld):
        raise ValueError("value_map needs one of tabgym's grid worlds")
    grid, ax = world.grid, _axes(ax)
    if np.shape(v) != (grid.cells.size,):
        raise ValueError(f"v must have shape ({grid.cells.size},), not {np.shape(v)}")
    values = np.ma.masked_where(~grid.walkable, np.reshape(v, grid.shape))
    ax.imshow(grid.cells == WALL, cmap=ListedColormap(["0.88", "0.25"]), vmin=0, vmax=1)
    image = ax.imshow(values, cmap="viridis")
    ax.figure.colorbar(image, ax=ax, label="State value", shrink=0.8)
    ink = np.where(np.ma.filled(image.norm(values), 1) < 0.55, "white", "black")
    numbered = max(grid.shape) <= 12
    for (row, column), kind in np.ndenumerate(grid.cells if max(grid.shape) <= 40 else []):
        if kind not in (START, FLOOR, WALL):
            ax.text(column, row, kind, ha="center", va="center", weight="bold")
        elif kind != WALL and numbered:
            text, drop = f"{values[row, column]:.3g}", 0.36 * (policy is not None)
            ax.text(column, row + drop, text, ha="center", va="center", size=7, c=ink[row, column])
    if policy is not None and max(grid.shape) <= 60:
        table = policy_table(world.mdp, policy)
        states, actions = np.nonzero(
            (table == table.max(1, keepdims=True)) & grid.walkable.reshape(-1, 1)
        )
        (rows, columns), (down, right) = (
            np.divmod(states, grid.shape[1]),
            np.array(grid.moves)[actions].T,
        )
        ax.quiver(
            columns,
            rows - 0.08 * numbered,
            right,
            down,
            color=ink[rows, columns],
            angles="xy",
            scale_units="xy",
            scale=3.2,
            units="xy",
            width=0.04,
        )
    ax.set(xlabel="Column", ylabel="Row")
    ax.locator_params(integer=True)
    return ax


def blackjack_policy(
    env: Problem, policy: ArrayLike, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Where to hit and where to stick, with and without a usable ace, in either blackjack."""
    states, actions = as_mdp(env).states, np.asarray(policy)
    if axes is None:
        axes = list(plt.subplots(1, 2, figsize=(8, 4), layout="constrained")[1])
    shades = (COLOURS[0], "#F0E442")
    for ax, ace in zip(axes, (1, 0), strict=True):
        chart = [[actions[states.encode((s, d, ace))] for d in range(1, 11)] for s in range(12, 22)]
        ax.pcolormesh(
            range(1, 11),
            range(12, 22),
            chart,
            cmap=ListedColormap(shades),
            vmin=0,
            vmax=1,
            edgecolors="white",
            linewidth=0.5,
        )
        ax.set_xticks(range(1, 11), ["A", *map(str, range(2, 11))])
        ax.set(yticks=range(12, 22), xlabel="Dealer showing", ylabel="Player's sum", aspect="equal")
        ax.set_title("Usable ace" if ace else "No usable ace")
    handles = [Patch(color=c, label=name) for c, name in zip(shades, ("Stick", "Hit"), strict=True)]
    axes[-1].legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return axes


def require_few_panels(count: int) -> None:
    """Refuse a figure that would be too large to draw or to read."""
    if count > MOST_PANELS:
        raise ValueError(
            f"a figure has at most {MOST_PANELS} panels, not {count}: plot one environment at a "
            "time from Python, with results.on(env).plot()"
        )


def _axes(ax: Axes | None) -> Axes:
    return ax or plt.subplots(layout="constrained")[1]


def _panels(results: _Results, where: Any, draw: Callable[[_Results, Axes], Any]) -> list[Axes]:
    """Draw each environment on one of the axes given, or on a figure, with one legend for all."""
    count = len(results.parts)
    if where is not None and not isinstance(where, Figure):
        if len(axes := list(np.ravel(where))) != count:
            raise ValueError(
                f"give {count} axes, one for each environment, or plot results.on(env)"
            )
        return [draw(part, ax) for part, ax in zip(results.parts, axes, strict=True)]
    require_few_panels(count)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = where or plt.figure(layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    names: list[str] = []
    for part, ax in zip(results.parts, axes, strict=True):
        draw(part, ax).set_title(textwrap.fill(part.env, 42), parse_math=False, size="medium")
        own = [str(line.get_label()) for line in ax.lines]
        names = names or own
        if own == names:  # A panel with other failed runs than the first keeps its own legend.
            ax.get_legend().remove()
    figure.suptitle(f"Mean and 95% interval, {len(results.seeds):,} seeds", size="medium")
    across = min(columns + 1, len(names)) if columns > 1 else 1
    _legend(figure, list(axes[0].lines), names, loc="outside lower center", ncols=across)
    figure.set_size_inches(4.4 * columns, 3.4 * rows + 0.5 + 0.2 * len(names) / across)
    return axes


def _line_of(results: _Results, index: int, parameter: str) -> str:
    """The label that a configuration shares with those that differ only in `parameter`."""
    if not results.parts:
        return results.label(results.configurations[index], omit=parameter)
    labels = results.parts[0].labels
    worlds = [_world_without(c, parameter, results) for c in results.configurations[:: len(labels)]]
    place, own = divmod(index, len(labels))
    return f"{labels[own]} on {worlds[place]}" if len(set(worlds)) > 1 else labels[own]


def _world_without(configuration: dict[str, Any], option: str, results: _Results) -> str:
    """An environment's label, less one of its swept options."""
    swept = results.parts[0].env_settings
    name = configuration["env"].rpartition(f" ({next(iter(swept))}=")[0]
    columns = list(configuration)[1 : 1 + len(swept)]
    return with_settings(name, {c: configuration[c] for c in columns if c != option})


def _banded(
    ax: Axes, index: int, x: Any, mean: Floats, low: Floats, high: Floats, **style: Any
) -> Any:
    colour, dashes = COLOURS[index % len(COLOURS)], DASHES[(index + index // len(COLOURS)) % 4]
    ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    return ax.plot(x, mean, color=colour, linestyle=dashes, markersize=3, **style)[0]


def _finish(ax: Axes, results: _Results, lines: list[Any], names: list[str]) -> Axes:
    where = f"{len(results.parts)} environments" if results.parts else results.env
    title = f"{where}: mean and 95% interval, {len(results.seeds):,} seeds"
    ax.set_title(title, parse_math=False, size="medium")
    ax.grid(alpha=0.25)
    _legend(ax, lines, names)
    return ax


def _legend(owner: Axes | Figure, lines: list[Any], names: list[str], **how: Any) -> None:
    # Matplotlib would drop a label that starts with _, and read $...$ as mathematics.
    legend = owner.legend(lines, ["line"] * len(lines), fontsize="small", **how)
    for line, text, name in zip(lines, legend.get_texts(), names, strict=True):
        line.set_label(name)
        text.set(text=name, parse_math=False)


def _trailing_mean(rows: Floats, window: int) -> Floats:
    import pandas as pd

    means = pd.DataFrame(rows.T).rolling(window, min_periods=1).mean().to_numpy().T
    return np.where(np.isnan(rows), np.nan, means)
