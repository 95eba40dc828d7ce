"""`tabgym solve`."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import gymnasium as gym
import numpy as np
from typer import Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.printing import print_json, print_table
from tabgym.mdp.adapters import layers
from tabgym.mdp.caveats import caveats_of

if TYPE_CHECKING:
    from tabgym.planning import Solution

MOST_PRINTED_SIDE, MOST_PRINTED_STATES = 40, 25


def solve(
    env: o.Env,
    gamma: Annotated[float | None, Option(help="By default 0.99, or 1 with a horizon.")] = None,
    horizon: Annotated[int | None, Option(help="Plan for this many steps.")] = None,
    criterion: o.Criterion = None,
    method: Annotated[str, Option(help="auto, or a solver from `tabgym list`.")] = "auto",
    tol: Annotated[
        float | None,
        Option(help="The largest error allowed; by default it follows the values' size."),
    ] = None,
    theta: Annotated[
        float | None, Option(help="Stop --method once a sweep changes no value by this much.")
    ] = None,
    env_option: o.EnvOptions = None,
    seed: Annotated[int, Option(help="Accepted like everywhere; no solution depends on it.")] = 0,
    as_json: o.Json = False,
) -> None:
    """Print the optimal values and policy of an environment, deriving its model if need be."""
    with closing(o.make_env(env, env_option)) as world:
        mdp = tabgym.MDP.from_env(world)
    solution = tabgym.solve(
        mdp, gamma, horizon=horizon, criterion=criterion, method=method, tol=tol, theta=theta
    )
    if as_json:
        names = ("start_value", "error_bound", "iterations", "method", "v", "policy")
        extras = [x for x in ("gain", "gains", "occupancy") if getattr(solution, x) is not None]
        figures = {name: getattr(solution, name) for name in (*names, *extras)}
        observed = {"observed": mdp.observed} if solution.has_hidden_state else {}
        print_json({"env": env} | figures | caveats_of(solution) | observed)
        return
    name = "Estimated start" if solution.is_estimate else "Start"
    bound = f", error at most {solution.error_bound:.1e}" if solution.error_bound < np.inf else ""
    figure = f"{name} value {solution.start_value:.6f}"
    if solution.gain is not None:
        figure = (
            f"{'Estimated gain' if solution.is_estimate else 'Gain'} {solution.gain:.7g} a step"
        )
    print(f"{figure} ({solution.method}, {solution.iterations} iterations{bound})")
    if solution.gain is not None:
        print("The values are the bias. Every ending restarts the episode.")
    print(*(f"Note: {note}.\n" for note in solution.notes), sep="")
    _print_solution(world, mdp, solution)


def _print_solution(env: gym.Env[Any, Any], mdp: "tabgym.MDP", solution: "Solution") -> None:
    from tabgym.envs.naming import action_names, map_of

    policy, names, cells = np.atleast_2d(solution.policy)[0], action_names(env), map_of(env)
    if (
        cells is None
        or not _shows_cells(env, mdp, cells.size)
        or max(cells.shape) > MOST_PRINTED_SIDE
    ):
        states = np.flatnonzero(mdp.reachable)
        labelled = not isinstance(mdp.state_labels, range)
        rows = [
            (
                mdp.state_labels[s] if labelled else mdp.states.decode(mdp.observed[s]),
                solution.v[s],
                names[policy[s]],
            )
            for s in states[:MOST_PRINTED_STATES]
        ]
        heading = "observation" if mdp.has_hidden_state else "state"
        print_table([(heading, "value", "action"), *rows], ">")
        if len(states) > len(rows):
            print(f"... and {len(states) - len(rows):,} more states; --json prints them all")
        return
    floor = np.isin(cells, ("S", "."))
    print_table(np.where(floor, np.char.mod("%.4g", solution.v).reshape(cells.shape), cells), ">")
    print()
    print_table(np.where(floor, np.array(names)[policy].reshape(cells.shape), cells), ">")


def _shows_cells(env: gym.Env[Any, Any], mdp: "tabgym.MDP", n_cells: int) -> bool:
    """Whether the states are the map's cells, which a wrapper may have renumbered or added to."""
    is_mapped = any(isinstance(layer, gym.ObservationWrapper) for layer in layers(env))
    return mdp.n_states == n_cells and not (is_mapped or mdp.has_hidden_state)
