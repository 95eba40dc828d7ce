"""Write numbers, labels and tables as text, as CSV and as JSON."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tabgym.support.files import FilePath, replacing

if TYPE_CHECKING:
    import pandas as pd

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


def plain_setting(value: Any) -> Any:
    """Describe a keyword's value in JSON's types."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    return f"table {np.shape(value)}" if np.ndim(value) else repr(value)


def with_settings(name: str, settings: Mapping[str, Any]) -> str:
    """Write a label such as "Sarsa (alpha=0.1)"."""
    texts = (f"{k}={v:.10g}" if isinstance(v, float) else f"{k}={v}" for k, v in settings.items())
    return f"{name} ({', '.join(texts)})" if settings else name


def frame_of(**columns: Any) -> "pd.DataFrame":
    """Make a table in which lists of labels stay as they are, where pandas would convert them."""
    import pandas as pd

    def column(cells: Any) -> Any:
        is_mixed = isinstance(cells, list) and set(map(type, cells)) not in ({int}, {float}, {str})
        return pd.Series(cells, dtype=object if is_mixed else None)

    return pd.DataFrame({name: column(cells) for name, cells in columns.items()})


def write_csv(frame: "pd.DataFrame", path: FilePath) -> None:
    """Write a table atomically. Text that a spreadsheet would run gets a leading quote."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_inert)
    with replacing(path) as file:
        frame.rename(columns=_inert).to_csv(file, index=False, lineterminator="\r\n")


def format_table(frame: "pd.DataFrame", most_rows: int | None = None) -> str:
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


def to_json_rows(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """Return a dict for each row, in JSON's types."""
    return [to_json(row) for row in frame.to_dict("records")]


def to_json(value: Any) -> Any:
    """Convert to JSON's types. Infinity and NaN become null, and any other object its text."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    match value:
        case float():
            return value if math.isfinite(value) else None
        case None | int() | str():
            return value
        case Mapping():
            return {str(key): to_json(item) for key, item in value.items()}
        case list() | tuple():
            return [to_json(item) for item in value]
    return str(value)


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


def _inert(cell: Any) -> Any:
    """Put a quote before text that a spreadsheet would run as a formula."""
    if cell is None or isinstance(cell, (int, float, np.number)):
        return cell
    text = str(cell)
    is_formula = text.lstrip()[:1] in tuple("=+-@") or text[:1] in ("\t", "\r")
    return f"'{text}" if is_formula else cell
