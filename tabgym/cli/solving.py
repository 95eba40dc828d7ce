"""`tabgym solve`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from gymnasium import Env
from typer import Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.outputs import Outputs
from tabgym.cli.printing import print_json, print_table
from tabgym.cli.solving_each import report_sweep
from tabgym.mdp.caveats import caveats_of
from tabgym.mdp.labels import Labels
from tabgym.support.plain_data import to_json_rows
from tabgym.support.text import format_table

if TYPE_CHECKING:
    from tabgym.planning import Solution

MOST_PRINTED_STATES = 25


def solve(
    env: o.EnvName,
    gamma: Annotated[
        float | None, Option(metavar="X", help="By default 0.99, or 1 with a horizon.")
    ] = None,
    horizon: Annotated[int | None, Option(metavar="N", help="Plan for this many steps.")] = None,
    criterion: o.Criterion = None,
    method: Annotated[
        str, Option(metavar="NAME", help="auto, or a solver from `tabgym list`.")
    ] = "auto",
    tol: Annotated[
        float | None,
        Option(
            metavar="X", help="The largest error allowed; by default it follows the values' size."
        ),
    ] = None,
    theta: Annotated[
        float | None,
        Option(metavar="X", help="Stop --method once a sweep changes no value by this much."),
    ] = None,
    env_option: o.EnvOptions = None,
    sweep: o.Sweeps = None,
    seed: Annotated[
        int, Option(metavar="N", help="Accepted like everywhere; no solution depends on it.")
    ] = 0,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write each state's action and value.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Write the solution, for --load.")
    ] = None,
    as_json: o.Json = False,
) -> int:
    """Print the optimal values and policy of an environment, deriving its model if need be."""
    from tabgym.planning.results.solution import MOST_ROWS

    outputs = Outputs([env], csv, save)
    how: dict[str, Any] = {"gamma": gamma, "horizon": horizon, "criterion": criterion}
    how |= {"method": method, "tol": tol, "theta": theta}
    if sweep:
        if save:
            raise ValueError("--save writes one solution: with --sweep, use --csv or --json")
        report_sweep(env, o.keywords(sweep), o.keywords(env_option), how, csv, outputs, as_json)
        return outputs.status
    with closing(o.make_env(env, env_option)) as world:
        mdp = tabgym.MDP.from_env(world)
    solution = tabgym.solve(mdp, **how)
    outputs.write(save, solution.save)
    outputs.write(csv, solution.to_csv)
    if as_json:
        names = ("start_value", "error_bound", "iterations", "method", "v", "policy")
        extras = [x for x in ("gain", "gains", "occupancy") if getattr(solution, x) is not None]
        figures = {name: getattr(solution, name) for name in (*names, *extras)}
        observed = {"observed": mdp.observed} if solution.has_hidden_state else {}
        is_listed = solution.horizon is None or solution.policy.size <= MOST_ROWS
        table = {"table": to_json_rows(solution.to_frame()) if is_listed else None}
        print_json({"env": env} | figures | caveats_of(solution) | observed | table)
    else:
        _print_solution(world, solution)
    return outputs.status


def _print_solution(env: Env, solution: "Solution") -> None:
    from tabgym.layout.finding import layout_of_model
    from tabgym.layout.text import grids_of, heading_of, is_printable

    mdp, layout = solution.mdp, layout_of_model(env, solution.mdp)
    policy, is_labelled = np.atleast_2d(solution.policy)[0], Labels(mdp).has_states
    timed = "\nThese are the values and actions at time 0; --csv has every time step."
    print(solution.headline() + timed * bool(solution.horizon), end="\n\n")
    if is_printable(layout) and not (is_labelled and mdp.n_states <= MOST_PRINTED_STATES):
        page = layout.page_of(None)
        if heading := heading_of(layout, page):
            print(heading, end="\n\n")
        values, actions = grids_of(layout, page, solution.v, policy)
        print_table(values, ">")
        print()
        print_table(actions, ">")
        return
    # Whoever wrote a model by label wants every state, wherever it starts.
    states = np.flatnonzero(mdp.live if is_labelled else mdp.reachable)
    shown = states[:MOST_PRINTED_STATES]
    names = [layout.actions[action] for action in policy[shown]]
    print(format_table(solution.rows(shown).assign(action=names)))
    if len(states) > len(shown):
        print(f"... and {len(states) - len(shown):,} more states; --csv or --json has them all")
