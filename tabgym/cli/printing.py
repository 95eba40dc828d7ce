"""Plain text and JSON output."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from tabgym.support.tables import format_rows, to_json
from tabgym.support.tables import one_line as one_line


def print_json(result: Any) -> None:
    """JSON has no infinity or NaN, so those become null."""
    print(json.dumps(to_json(result)))


def print_table(rows: Iterable[Sequence[Any]], align: str = "<") -> None:
    """Print rows in columns."""
    print(format_rows(rows, align))
