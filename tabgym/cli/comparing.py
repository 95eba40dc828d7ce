"""`tabgym compare`."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.comparison_report import report
from tabgym.cli.outputs import Outputs
from tabgym.support import checks
from tabgym.support.files import replacing

DEFAULT_EPISODES = 500
ENVS_HELP = "One or more: an id, module:id, a map file, table.csv, or path.py:Class or function."
AGENTS_HELP = "A name or path.py:Class. Repeatable. By default sarsa and q-learning."
CRITERION_HELP = "average grades by the long-run reward a step; discounted ignores the time limit."


def compare(
    envs: Annotated[list[str], Argument(metavar="ENV", help=ENVS_HELP)],
    agent: Annotated[
        list[str] | None, Option("--agent", "-a", metavar="AGENT", help=AGENTS_HELP)
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="The number of seeds.")] = 30,
    seed: Annotated[int, Option(metavar="N", help="The first seed.")] = 0,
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
        Option(
            metavar="NAME",
            help="return, length, reward, gap, value_error, regret or optimal_actions.",
        ),
    ] = None,
    criterion: Annotated[
        Literal["average", "discounted"] | None,
        Option(metavar="NAME", help=CRITERION_HELP),
    ] = None,
    last: Annotated[
        int | None, Option(metavar="N", help="Score only so many last episodes or checkpoints.")
    ] = None,
    best: Annotated[bool, Option("--best", help="Score the best setting on fresh seeds.")] = False,
    jobs: Annotated[int | None, Option(metavar="N", help="The number of processes.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Keep finished runs in this folder, and resume.")
    ] = None,
    keep_runs: Annotated[bool, Option(help="Whether to keep every run's curves.")] = True,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save the results, for Results.load.")
    ] = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each episode or checkpoint.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Save the learning curves as a picture.")
    ] = None,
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
    outputs = Outputs(envs, save, csv, plot)
    swept = o.keywords(sweep)
    if plot:
        from tabgym.plots.results import require_few_panels

        checks.choice("picture format", plot.suffix.lower(), (".png", ".svg", ".pdf", ".jpg"))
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
    outputs.write(save, results.save)
    per = "checkpoint" if metric in (*EXACT_METRICS, "reward") else "episode"
    outputs.write(csv, partial(results.to_csv, per=per))
    outputs.write(plot, partial(_save_plot, results, metric))
    report(results, metric, last, best, as_json)
    all_failed = len(results.failures) == len(results.configurations) * len(results.seeds)
    return 1 if all_failed else outputs.status


def _save_plot(results: "tabgym.Results", metric: str | None, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    results.plot(metric, figure if results.parts else figure.subplots())
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
