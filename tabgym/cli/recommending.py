"""`tabgym recommend`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tabgym
from tabgym.cli import options as o
from tabgym.cli.printing import print_json
from tabgym.support.files import require_writable
from tabgym.support.tables import to_json_rows


def recommend(
    log: Annotated[
        Path,
        Argument(metavar="LOG", help="A CSV file of states, actions, rewards and next states."),
    ],
    gamma: Annotated[float, Option(help="The discount.")] = 0.99,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME=HEADING", help="An unusual heading, such as state=condition."),
    ] = None,
    csv: Annotated[Path | None, Option(help="Write each state's advice.")] = None,
    save: Annotated[Path | None, Option(help="Write the advice, for tabgym.load.")] = None,
    as_json: o.Json = False,
) -> None:
    """Recommend a policy from a log of past decisions, with a 95% interval for its value."""
    o.require_separate(log, csv, save)
    for path in filter(None, (csv, save)):
        require_writable(path)
    advice = tabgym.recommend(log, gamma, _headings(column or []) or None)
    if save:
        advice.save(save)
    if csv:
        advice.to_csv(csv)
    if as_json:
        names = ("value", "interval", "logged_value", "gamma", "notes")
        figures = {name: getattr(advice, name) for name in names}
        print_json({"log": log} | figures | {"table": to_json_rows(advice.to_frame())})
    else:
        print(advice)


def _headings(options: list[str]) -> dict[str, str]:
    for option in options:
        if "=" not in option:
            raise ValueError(f"--column takes NAME=HEADING, as in state=condition, not {option!r}")
    return dict(option.split("=", 1) for option in options)
