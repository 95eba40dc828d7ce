"""`tabgym solve --sweep`."""

from functools import partial
from pathlib import Path
from typing import Any

import tabgym
from tabgym.cli.outputs import Outputs
from tabgym.cli.printing import print_json
from tabgym.mdp.caveats import caveats_of
from tabgym.support.frames import write_csv
from tabgym.support.plain_data import to_json_rows
from tabgym.support.text import format_table


def report_sweep(
    env: str,
    swept: dict[str, Any],
    options: dict[str, Any],
    how: dict[str, Any],
    csv: Path | None,
    outputs: Outputs,
    as_json: bool,
) -> None:
    """Print a row for each setting. The CSV and the JSON hold every state of each."""
    import pandas as pd

    table = tabgym.solve_each(env, swept, env_options=options, **how)
    solutions = list(table.pop("solution"))
    if csv:
        settings = table.iloc[:, : 1 + len(swept)]
        states = pd.concat([s.to_frame() for s in solutions], keys=table.index).droplevel(1)
        settings = settings.rename(columns={name: f"env_{name}" for name in states})
        outputs.write(csv, partial(write_csv, settings.join(states)))
    if as_json:
        rows = [
            row | {"v": solution.v, "policy": solution.policy} | caveats_of(solution)
            for row, solution in zip(to_json_rows(table), solutions, strict=True)
        ]
        print_json({"env": env, "sweep": rows})
        return
    print(format_table(table.drop(columns="env")))
    for note in dict.fromkeys(note for solution in solutions for note in solution.notes):
        print(f"Note: {note}.")
