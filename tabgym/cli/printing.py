"""Plain text and JSON output."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from tabgym.cli.spelling import as_printed
from tabgym.support.tables import format_rows, to_json


def print_json(result: Any) -> None:
    """Print one line of JSON, in ASCII. Infinity and NaN become null."""
    print(json.dumps(to_json(result)))


def print_table(rows: Iterable[Sequence[Any]], align: str = "<") -> None:
    """Print rows in columns."""
    cells = ([as_printed(x) if isinstance(x, str) else x for x in row] for row in rows)
    print(format_rows(cells, align))
