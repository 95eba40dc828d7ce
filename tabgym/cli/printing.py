"""Plain text and JSON output."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def print_json(result: Any) -> None:
    """JSON has no infinity or NaN, so those become null."""
    print(json.dumps(_plain(result)))


def print_table(rows: Iterable[Sequence[Any]], align: str = "<") -> None:
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(f"{c:{align}{w}}" for c, w in zip(row, widths, strict=True)).rstrip())


def one_line(message: str) -> str:
    """Drop colours and line breaks, and the middle of a very long message."""
    line = " ".join(re.sub(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f]", " ", message).split())
    return line if len(line) <= 2000 else f"{line[:1500]} … {line[-400:]}"


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else one_line(str(value))


def _plain(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
