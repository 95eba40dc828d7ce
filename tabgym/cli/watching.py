"""`tabgym watch` and `play`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

from gymnasium import Env
from typer import Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.outputs import Outputs
from tabgym.errors import DivergenceError
from tabgym.support import checks

MapPath = Annotated[
    Path, Option(metavar="FILE", help="Where S saves the map. No file is overwritten.")
]


def watch(
    env: o.EnvName,
    agent: o.Agents = None,
    solver: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="policy-evaluation, or a solver from `tabgym list`."),
    ] = None,
    load: Annotated[
        Path | None, Option(metavar="FILE", help="Replay this saved agent's greedy episodes.")
    ] = None,
    episodes: o.Episodes = None,
    steps: o.Steps = None,
    alpha: o.Alpha = None,
    epsilon: o.Epsilon = None,
    gamma: o.Gamma = None,
    param: o.Params = None,
    env_option: o.EnvOptions = None,
    reset_option: o.ResetOptions = None,
    seed: o.Seed = 0,
    speed: Annotated[
        float | None, Option(metavar="X", help="Steps or sweeps a second, or inf.")
    ] = None,
    overlay: Annotated[
        str, Option(metavar="NAME", help="values, q, visits, error or none.")
    ] = "values",
    paused: Annotated[bool, Option("--paused", help="Start paused.")] = False,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Write a GIF instead; needs no display.")
    ] = None,
    size: Annotated[
        tuple[int, int] | None, Option(metavar="WIDTH HEIGHT", help="In pixels, from 640 480.")
    ] = None,
    save: o.Save = None,
    map_path: MapPath = Path("map.txt"),
    mask: o.Mask = True,
) -> int:
    """Watch an agent learn or a solver sweep. Name two to see them side by side."""
    if solver and (agent or load or save):
        raise ValueError("--solver does not go with --agent, --load or --save")
    from tabgym.agents import AGENTS
    from tabgym.planning import METHODS

    for name in agent or ():
        if name in (*METHODS, "policy-evaluation") and name not in AGENTS:
            raise ValueError(f"{name} is a solver, not an agent: use --solver {name}")
    outputs = Outputs([env], save, record)
    settings = o.keywords(param, alpha=alpha, epsilon=epsilon, gamma=gamma)
    with closing(o.make_env(env, env_option)) as world:
        watched = [_make_solver(name, world, settings) for name in solver or ()]
        watched = watched or _make_agents(agent or [None], world, settings, seed, load)
        if save and len(watched) > 1:
            raise ValueError("--save takes one agent")
        with _saving_whatever_happens(watched[0], save, outputs):
            tabgym.watch(
                watched,
                world,
                episodes=episodes,
                steps=steps,
                seed=seed,
                learn=load is None,
                speed=speed,
                overlay=overlay,
                paused=paused,
                record=record,
                size=size,
                map_path=map_path,
                use_mask=mask,
                reset_options=o.keywords(reset_option) or None,
            )
    return outputs.status


def play(
    env: o.EnvName,
    agent: o.Agent = None,
    alpha: o.Alpha = None,
    gamma: o.Gamma = None,
    param: o.Params = None,
    env_option: o.EnvOptions = None,
    reset_option: o.ResetOptions = None,
    seed: o.Seed = 0,
    save: o.Save = None,
    map_path: MapPath = Path("map.txt"),
) -> int:
    """Drive with the keyboard while an off-policy agent learns from you."""
    outputs = Outputs([env], save)
    with closing(o.make_env(env, env_option)) as world:
        settings = o.keywords(param, alpha=alpha, gamma=gamma)
        learner = o.make_agent(o.one_agent(agent), world, settings, seed)
        with _saving_whatever_happens(learner, save, outputs):
            options = o.keywords(reset_option) or None
            tabgym.play(learner, world, seed=seed, map_path=map_path, reset_options=options)
    return outputs.status


@contextmanager
def _saving_whatever_happens(agent: Any, path: Path | None, outputs: Outputs) -> Iterator[None]:
    """A failure of the window must not lose training, nor replace a file with no training."""
    from tabgym.drawing.window import if_the_display_fails

    steps_before = getattr(agent, "steps", None)

    def rescue() -> None:
        has_learned = steps_before is None or agent.steps != steps_before
        if path and has_learned and outputs.write(path, agent.save):
            print(f"The window failed; saved {path}", file=sys.stderr, flush=True)

    with outputs.saving(agent, path), if_the_display_fails(rescue):
        try:
            yield
        except DivergenceError:  # Values that overflowed are not worth a file.
            raise
        except Exception:
            rescue()
            raise


def _make_agents(
    names: Sequence[str | None],
    env: Env,
    settings: dict[str, Any],
    seed: int,
    file: Path | None,
) -> list[Any]:
    """As in `compare`, each agent gets the keywords that it takes, and commas give a pair."""
    if file:
        return [o.make_agent(name, env, settings, seed, file) for name in names]
    from tabgym.agents.registry import agent_builder
    from tabgym.experiments.experiment import configurations_of

    configurations = configurations_of([name or "q-learning" for name in names], settings)
    return [agent_builder(c.factory, c.options)(env, seed) for c in configurations[:3]]


def _make_solver(name: str, env: Env, settings: dict[str, Any]) -> Any:
    from tabgym.planning import METHODS, PolicyEvaluation

    solvers: dict[str, Any] = {PolicyEvaluation.name: PolicyEvaluation, **METHODS}
    return solvers[checks.choice("solver", name, solvers)](env, **settings)
