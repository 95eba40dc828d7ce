"""`tabgym recommend`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.outputs import Outputs
from tabgym.cli.printing import print_json
from tabgym.support.plain_data import to_json_rows


def recommend(
    log: Annotated[
        Path,
        Argument(metavar="LOG", help="A CSV file of states, actions, rewards and next states."),
    ],
    gamma: Annotated[float, Option(metavar="X", help="The discount.")] = 0.99,
    column: o.Column = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write each state's advice.")] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Write the advice, for tabgym.load.")
    ] = None,
    as_json: o.Json = False,
) -> int:
    """Recommend a policy from a log of past decisions, with a 95% interval for its value."""
    outputs = Outputs([log], csv, save)
    advice = tabgym.recommend(log, gamma, o.headings(column))
    outputs.write(save, advice.save)
    outputs.write(csv, advice.to_csv)
    if as_json:
        names = ("value", "interval", "logged_value", "gamma", "notes")
        figures = {name: getattr(advice, name) for name in names}
        print_json({"log": log} | figures | {"table": to_json_rows(advice.to_frame())})
    else:
        print(advice)
    return outputs.status
