"""Write numbers, labels and tables as text."""

import itertools
import math
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tabgym.support.aliases import DataFrame

# Outside these sizes, a row of zeros is harder to read than an exponent.
LEAST_PLAIN, MOST_PLAIN = 1e-9, 1e21


def plain_number(amount: float, digits: int = 6) -> str:
    """Write a number with no exponent, with at least `digits` significant digits and any cents."""
    amount = float(amount) + 0.0  # Adding zero drops the sign of -0.0.
    if not LEAST_PLAIN <= abs(amount) < MOST_PLAIN:
        return f"{amount:.{digits}g}"
    decimals = max(2, digits - 1 - math.floor(math.log10(abs(amount))))
    text = f"{amount:,.{decimals}f}".rstrip("0").rstrip(".")
    return f"{text}0" if abs(amount) >= 1000 and text[-2] == "." else text


def with_settings(name: str, settings: Mapping[str, Any]) -> str:
    """Write a label such as "Sarsa (alpha=0.1)"."""
    texts = (f"{k}={v:.10g}" if isinstance(v, float) else f"{k}={v}" for k, v in settings.items())
    return f"{name} ({', '.join(texts)})" if settings else name


def format_table(frame: DataFrame, most_rows: int | None = None) -> str:
    """Lay out a table under its headings, and say how many rows past `most_rows` are left out."""
    shown = frame.iloc[:most_rows]
    text = format_rows([list(frame.columns), *shown.itertuples(index=False)], ">")
    left_out = len(frame) - len(shown)
    return f"{text}\n... and {left_out:,} more rows" if left_out else text


def format_rows(rows: Iterable[Sequence[Any]], align: str = "<") -> str:
    """Lay out rows in columns, aligned to the left ("<") or to the right (">")."""
    cells = [[cell_text(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(f"{c:{align}{w}}" for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


def one_line(message: str) -> str:
    """Drop colours and line breaks, and the middle of a very long message."""
    line = " ".join(re.sub(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f]", " ", message).split())
    return line if len(line) <= 2000 else f"{line[:1500]} … {line[-400:]}"


def shortened(text: str, longest: int) -> str:
    """Cut text down to so many characters, of which the last is then an ellipsis."""
    return text if len(text) <= longest else text[: longest - 1] + "…"


def cell_text(value: Any) -> str:
    """Write one value of a table on one line. None leaves the cell empty."""
    if isinstance(value, (float, np.floating)):
        return plain_number(float(value))
    return "" if value is None else one_line(str(value))


def counted(number: int, noun: str) -> str:
    """Write a count of things, as in "1 step" or "2,000 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    names = itertools.chain([name], (f"{name} {n}" for n in itertools.count(2)))
    return next(name for name in names if name not in taken)


def by_label(things: Any, name_of: Callable[[Any], str], kind: str) -> dict[str, Any]:
    """Return a dict of things as it is, and give each thing in a list a label of its own."""
    labelled = {str(key): x for key, x in things.items()} if isinstance(things, Mapping) else {}
    for thing in () if isinstance(things, Mapping) else things:
        labelled[unused_name(name_of(thing), labelled)] = thing
    if not labelled:
        raise ValueError(f"give at least one {kind}")
    return labelled
