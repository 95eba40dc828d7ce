"""`tabgym train` and `evaluate`."""

import time
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.grading import Grading, mean_return
from tabgym.cli.outputs import Outputs
from tabgym.cli.printing import print_json, print_table
from tabgym.support.text import counted, plain_number

DEFAULT_STEPS, ROLL_OUTS = 1_000_000, 20
RECENT_EPISODES, RECENT_CHECKPOINTS = 100, 10


def train(
    env: o.EnvName,
    agent: o.Agent = None,
    episodes: o.Episodes = None,
    steps: o.Steps = None,
    alpha: o.Alpha = None,
    epsilon: o.Epsilon = None,
    gamma: o.Gamma = None,
    param: o.Params = None,
    env_option: o.EnvOptions = None,
    reset_option: o.ResetOptions = None,
    seed: o.Seed = 0,
    engine: o.Engine = "auto",
    mask: o.Mask = True,
    criterion: o.Criterion = None,
    save: o.Save = None,
    resume: Annotated[
        Path | None, Option(metavar="FILE", help="Go on from this saved agent.")
    ] = None,
    as_json: o.Json = False,
    render: Annotated[bool, Option("--render", hidden=True)] = False,
) -> int:
    """Train an agent, by default for a million steps, and grade its greedy policy."""
    if render:  # The scripts take it, so people try it here.
        raise ValueError("train opens no window: use `tabgym watch` with the same options")
    settings = o.keywords(param, alpha=alpha, epsilon=epsilon, gamma=gamma)
    how: dict[str, Any] = {"use_mask": mask, "reset_options": o.keywords(reset_option) or None}
    outputs = Outputs([env], save)
    steps = DEFAULT_STEPS if steps is None and episodes is None else steps
    with closing(o.make_env(env, env_option)) as world:
        learner = o.make_agent(o.one_agent(agent), world, settings, seed, resume)
        began = time.perf_counter()
        with outputs.saving(learner, save):
            history = tabgym.train(
                learner, world, episodes, steps=steps, seed=seed, engine=engine, **how
            )
        recent = history.returns[-RECENT_EPISODES:]
        report: dict[str, Any] = {
            "env": env,
            "agent": type(learner).__name__,
            "engine": history.engine,
            "steps": history.steps,
            "episodes": len(history.returns),
            "cut_off": history.cut_off,
            "seconds": time.perf_counter() - began,
            "recent_return": recent.mean() if len(recent) else None,
            "recent_reward": history.mean_rewards[-RECENT_CHECKPOINTS:].mean()
            if history.steps
            else None,
        }
        grading = Grading.of(learner, world, how, criterion)
        report["why_python"] = grading.why_python(history, learner, world, how)
        rows = grading.rows()
        if grading.grade:
            report |= {"greedy_return": grading.grade.score, "interval": None}
        elif grading.acts_outside:  # Episodes that nobody asked for would do so too.
            report |= {"greedy_return": None, "interval": None}
        else:
            sampled = tabgym.evaluate(learner, world, ROLL_OUTS, seed=seed + 1, **how)
            report |= {"greedy_return": sampled.returns.mean(), "interval": sampled.interval}
            rows.insert(0, ("Greedy return", mean_return(sampled)))
    if as_json:
        print_json(report | grading.as_json())
    else:
        saved = [("Saved", str(save))] if save and not outputs.status else []
        _print_training(report, rows + grading.suggestion(learner) + saved)
    return outputs.status


def _print_training(report: dict[str, Any], rows: list[tuple[str, str]]) -> None:
    done = f"{counted(report['steps'], 'step')}, {counted(report['episodes'], 'episode')}"
    why = f" ({report['why_python']})" if report["why_python"] else ""
    took = f"{report['seconds']:.1f} s, {report['engine']} engine{why}"
    print(f"{report['agent']} on {report['env']}: {done} in {took}")
    if count := min(report["episodes"], RECENT_EPISODES):
        recent = f"{plain_number(report['recent_return'])} (last {counted(count, 'episode')})"
        rows.insert(0, ("Training return", recent))
    elif report["steps"]:
        rows.insert(
            0, ("Training reward", f"{plain_number(report['recent_reward'])} a step, at the end")
        )
    print_table(rows)


def evaluate(
    env: o.EnvName,
    load: Annotated[Path, Option(metavar="FILE", help="The saved agent.")],
    agent: Annotated[
        str | None,
        Option("--agent", "-a", metavar="AGENT", help="path.py:Class, if it is your own."),
    ] = None,
    episodes: Annotated[
        int, Option(parser=o.count, metavar="N", help="The number of greedy episodes.")
    ] = 100,
    env_option: o.EnvOptions = None,
    reset_option: o.ResetOptions = None,
    seed: o.Seed = 0,
    mask: o.Mask = True,
    criterion: o.Criterion = None,
    as_json: o.Json = False,
) -> None:
    """Roll out a saved agent's greedy policy, and grade it exactly where there is a model."""
    how: dict[str, Any] = {"use_mask": mask, "reset_options": o.keywords(reset_option) or None}
    with closing(o.make_env(env, env_option)) as world:
        learner = o.make_agent(agent, world, {}, seed, load)
        history = tabgym.evaluate(learner, world, episodes, seed=seed, **how)
        grading = Grading.of(learner, world, how, criterion)
    mean, length = history.returns.mean(), history.lengths.mean()
    if as_json:
        report = {"env": env, "agent": type(learner).__name__, "episodes": episodes}
        rolled = {"mean_return": mean, "interval": history.interval, "mean_length": length}
        print_json(report | rolled | {"cut_off": history.cut_off} | grading.as_json())
        return
    rows = [("Mean return", mean_return(history)), ("Mean length", length)]
    print_table([*rows, *grading.rows()])
