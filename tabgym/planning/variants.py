"""`solve_each`: the optimum of a model at each setting of its options."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from tabgym.envs.variants import EnvSources, variants_of
from tabgym.planning.solving import solve
from tabgym.support.aliases import DataFrame

OWN_COLUMNS = ("env", "start_value", "gain", "error_bound", "solution")


def solve_each(
    env: EnvSources,
    env_params: Mapping[str, Any] | None = None,
    *,
    env_options: Mapping[str, Any] | None = None,
    **how: Any,
) -> DataFrame:
    """Solve every environment at every setting of its options.

    Args:
        env: Whatever `compare` takes: one environment, or a list or a dict of them.
        env_params: For each option to sweep, the list of its settings.
        env_options: The options that stay fixed.
        how: The keywords of `solve`, such as `gamma`.

    Returns:
        A row for each, with its label under "env", the swept options, the "start_value" (or the
        "gain"), the "error_bound" and the whole "solution".
    """
    import pandas as pd

    rows = []
    for variant in variants_of(env, env_options, env_params):
        with closing(variant.make()) as world:
            solution = solve(world, **how)
        figure = "start_value" if solution.gain is None else "gain"
        rows.append(
            {"env": variant.label}
            | {_column(name): value for name, value in variant.settings.items()}
            | {name: getattr(solution, name) for name in (figure, "error_bound")}
            | {"solution": solution}
        )
    return pd.DataFrame(rows)


def _column(option: str) -> str:
    return f"env_{option}" if option in OWN_COLUMNS else option
