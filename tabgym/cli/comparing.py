"""`tabgym compare`."""

import math
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.printing import print_json, print_table
from tabgym.support import checks
from tabgym.support.files import replacing, require_writable
from tabgym.support.tables import plain_number

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_EPISODES = 500
ENVS_HELP = "One or more: an id, module:id, a map file, table.csv, or path.py:Class or function."
AGENTS_HELP = "A name or path.py:Class. Repeatable. By default sarsa and q-learning."


def compare(
    envs: Annotated[list[str], Argument(metavar="ENV...", help=ENVS_HELP)],
    agent: Annotated[list[str] | None, Option("--agent", "-a", help=AGENTS_HELP)] = None,
    seeds: Annotated[int, Option(help="The number of seeds.")] = 30,
    seed: Annotated[int, Option(help="The first seed.")] = 0,
    episodes: o.Episodes = None,
    steps: o.Steps = None,
    alpha: o.Alpha = None,
    epsilon: o.Epsilon = None,
    gamma: o.Gamma = None,
    param: o.Params = None,
    env_option: o.EnvOptions = None,
    sweep: o.Sweeps = None,
    reset_option: o.ResetOptions = None,
    metric: Annotated[
        str | None,
        Option(help="return, length, reward, gap, value_error, regret or optimal_actions."),
    ] = None,
    criterion: Annotated[
        Literal["average", "discounted"] | None,
        Option(help="Grade by the long-run reward a step, or by the return with no time limit."),
    ] = None,
    last: Annotated[
        int | None, Option(help="Score only so many last episodes or checkpoints.")
    ] = None,
    best: Annotated[bool, Option("--best", help="Score the best setting on fresh seeds.")] = False,
    jobs: Annotated[int | None, Option(help="The number of processes.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Keep finished runs in this folder, and resume.")
    ] = None,
    keep_runs: Annotated[bool, Option(help="Whether to keep every run's curves.")] = True,
    save: Annotated[Path | None, Option(help="Save the results, for Results.load.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each episode or checkpoint.")] = None,
    plot: Annotated[Path | None, Option(help="Save the learning curves as a picture.")] = None,
    engine: o.Engine = "auto",
    mask: o.Mask = True,
    as_json: o.Json = False,
) -> int:
    """Compare agents and settings over many seeds. Sweep a setting with commas: --alpha 0.1,0.5."""
    from tabgym.experiments.experiment import EXACT_METRICS

    if metric:
        checks.choice(
            "metric", metric, ("return", "length", *["reward"] * bool(steps), *EXACT_METRICS)
        )
    if last is not None:
        checks.integer("--last", last, 1)
    if not keep_runs and (csv or last):
        raise ValueError("--csv and --last need single runs, which --no-keep-runs drops")
    if out:
        out.mkdir(parents=True, exist_ok=True)
    for env in envs:
        o.require_separate(env, save, csv, plot)
    _require_outputs(save, csv, plot)
    swept = o.keywords(sweep)
    if plot:
        from tabgym.plots import require_few_panels

        require_few_panels(len(envs) * math.prod(len(v) for v in swept.values() if type(v) is list))
    results = tabgym.compare(
        envs if len(envs) > 1 else envs[0],
        agent or ["sarsa", "q-learning"],
        o.keywords(param, alpha=alpha, epsilon=epsilon, gamma=gamma),
        seeds=range(seed, seed + seeds),
        episodes=DEFAULT_EPISODES if episodes is None and steps is None else episodes,
        steps=steps,
        metrics=[name for name in EXACT_METRICS if name == metric],
        criterion=criterion,
        env_options=o.keywords(env_option),
        env_params=swept,
        jobs=jobs,
        client=scheduler,
        out=out,
        keep_runs=keep_runs,
        engine=engine,
        use_mask=mask,
        reset_options=o.keywords(reset_option) or None,
    )
    if save:
        results.save(save)
    if csv:
        results.to_csv(csv, "checkpoint" if metric in (*EXACT_METRICS, "reward") else "episode")
    if plot:
        from matplotlib.figure import Figure

        figure = Figure(layout="constrained")
        results.plot(metric, figure if results.parts else figure.subplots())
        with replacing(plot) as file:
            figure.savefig(file, format=plot.suffix[1:].lower(), dpi=150)
    _report(results, metric, last, best, as_json)
    return int(len(results.failures) == len(results.configurations) * len(results.seeds))


def _require_outputs(save: Path | None, csv: Path | None, plot: Path | None) -> None:
    for path in filter(None, (save, csv, plot)):
        require_writable(path)
    if plot:
        checks.choice("picture format", plot.suffix.lower(), (".png", ".svg", ".pdf", ".jpg"))


def _report(
    results: "tabgym.Results", metric: str | None, last: int | None, best: bool, as_json: bool
) -> None:
    summary, differences = results.summary(metric, last), results.differences(0, metric, last)
    try:
        winner = results.best(metric, last) if best else None
    except ValueError as error:  # The rest of the report is still worth having.
        winner = None
        warnings.warn(str(error), stacklevel=1)
    try:
        aggregate = results.aggregate(last) if results.parts else None
    except ValueError as error:
        aggregate = None
        warnings.warn(str(error), stacklevel=1)
    if as_json:
        report: dict[str, Any] = {
            "env": results.env,
            "metric": results.metric(metric),
            "yardstick": results.yardstick or None,
            "engines": results.engines,
            "why_python": results.why_python,
            "summary": summary.to_dict("records"),
            "differences": differences.to_dict("records"),
            "failures": [failure._asdict() for failure in results.failures],
            "best": winner and {k: v for k, v in winner._asdict().items() if k != "fresh"},
        }
        if results.parts:
            report["aggregate"] = None if aggregate is None else aggregate.to_dict("records")
        print_json(report)
        return
    for place, part in enumerate(results.parts or [results]):
        print("\n" * bool(place) + f"{part.metric(metric).capitalize()} on {part.env}")
        if part.yardstick and metric != "value_error":
            print(f"Graded by {part.yardstick}")
        _print_intervals(part.labels, part.summary(metric, last))
        if len(part.labels) > 1:
            print(f"\nPaired differences from {part.labels[0]}")
            _print_intervals(part.labels, part.differences(0, metric, last))
    if aggregate is not None:
        print("\nOver all environments, where 0 is the random policy and 1 is the optimal one")
        _print_intervals(results.on(0).labels, aggregate, "iqm", "unscored")
    if winner:
        print(
            f"\nBest: {results.label(winner.configuration)}, which scores {plain_number(winner.score)} "
            f"[{plain_number(winner.ci_low)}, {plain_number(winner.ci_high)}] on fresh seeds"
        )


def _print_intervals(
    labels: list[str], table: "pd.DataFrame", score: str = "mean", missing: str = "failed"
) -> None:
    rows = [
        (
            labels[row.Index],
            getattr(row, score),
            f"[{plain_number(row.ci_low)}, {plain_number(row.ci_high)}]",
            row.runs,
            getattr(row, missing),
        )
        for row in table.itertuples()
    ]
    print_table([("", score, "95% interval", "runs", missing), *rows])
