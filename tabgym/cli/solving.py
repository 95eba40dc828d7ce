"""`tabgym solve`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import gymnasium as gym
import numpy as np
from typer import Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.printing import print_json, print_table
from tabgym.cli.solving_each import report_sweep
from tabgym.mdp.adapters import layers
from tabgym.mdp.caveats import caveats_of
from tabgym.mdp.labels import Labels
from tabgym.support.files import require_writable
from tabgym.support.tables import format_table, plain_number, to_json_rows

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
    sweep: o.Sweeps = None,
    seed: Annotated[int, Option(help="Accepted like everywhere; no solution depends on it.")] = 0,
    csv: Annotated[Path | None, Option(help="Write each state's action and value.")] = None,
    save: Annotated[Path | None, Option(help="Write the solution, for --load.")] = None,
    as_json: o.Json = False,
) -> None:
    """Print the optimal values and policy of an environment, deriving its model if need be."""
    from tabgym.planning.solution import MOST_ROWS

    o.require_separate(env, csv, save)
    for path in filter(None, (csv, save)):
        require_writable(path)
    how: dict[str, Any] = {"gamma": gamma, "horizon": horizon, "criterion": criterion}
    how |= {"method": method, "tol": tol, "theta": theta}
    if sweep:
        if save:
            raise ValueError("--save writes one solution: with --sweep, use --csv or --json")
        report_sweep(env, o.keywords(sweep), o.keywords(env_option), how, csv, as_json)
        return
    with closing(o.make_env(env, env_option)) as world:
        mdp = tabgym.MDP.from_env(world)
    solution = tabgym.solve(mdp, **how)
    if save:
        solution.save(save)
    if csv:
        solution.to_csv(csv)
    if as_json:
        names = ("start_value", "error_bound", "iterations", "method", "v", "policy")
        extras = [x for x in ("gain", "gains", "occupancy") if getattr(solution, x) is not None]
        figures = {name: getattr(solution, name) for name in (*names, *extras)}
        observed = {"observed": mdp.observed} if solution.has_hidden_state else {}
        is_listed = solution.horizon is None or solution.policy.size <= MOST_ROWS
        table = {"table": to_json_rows(solution.to_frame()) if is_listed else None}
        print_json({"env": env} | figures | caveats_of(solution) | observed | table)
        return
    _print_solution(world, solution)


def _print_solution(env: gym.Env[Any, Any], solution: "Solution") -> None:
    from tabgym.envs.naming import action_names, map_of

    mdp, cells = solution.mdp, map_of(env)
    policy, names = np.atleast_2d(solution.policy)[0], action_names(env)
    print(solution.headline(), end="\n\n")
    if (
        cells is None
        or not _shows_cells(env, mdp, cells.size)
        or max(cells.shape) > MOST_PRINTED_SIDE
    ):
        # Whoever wrote a model by label wants every state, wherever it starts.
        states = np.flatnonzero(mdp.live if Labels(mdp).has_states else mdp.reachable)
        shown = states[:MOST_PRINTED_STATES]
        print(format_table(solution.rows(shown).assign(action=[names[a] for a in policy[shown]])))
        if len(states) > len(shown):
            print(f"... and {len(states) - len(shown):,} more states; --csv or --json has them all")
        return
    values = np.reshape([plain_number(value, 4) for value in solution.v], cells.shape)
    floor = np.isin(cells, ("S", "."))
    print_table(np.where(floor, values, cells), ">")
    print()
    print_table(np.where(floor, np.array(names)[policy].reshape(cells.shape), cells), ">")


def _shows_cells(env: gym.Env[Any, Any], mdp: "tabgym.MDP", n_cells: int) -> bool:
    """Whether the states are the map's cells, which a wrapper may have renumbered or added to."""
    is_mapped = any(isinstance(layer, gym.ObservationWrapper) for layer in layers(env))
    return mdp.n_states == n_cells and not (is_mapped or mdp.has_hidden_state)
