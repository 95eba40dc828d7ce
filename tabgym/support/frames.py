"""Make pandas tables, and write them as CSV."""

from typing import Any

import numpy as np

from tabgym.support.aliases import DataFrame
from tabgym.support.files import FilePath, replacing


def frame_of(**columns: Any) -> DataFrame:
    """Make a table in which lists of labels stay as they are, where pandas would convert them."""
    import pandas as pd

    def column(cells: Any) -> Any:
        is_mixed = isinstance(cells, list) and set(map(type, cells)) not in ({int}, {float}, {str})
        return pd.Series(cells, dtype=object if is_mixed else None)

    return pd.DataFrame({name: column(cells) for name, cells in columns.items()})


def write_csv(frame: DataFrame, path: FilePath) -> None:
    """Write a table atomically. Text that a spreadsheet would run gets a leading quote."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_inert)
    with replacing(path) as file:
        frame.rename(columns=_inert).to_csv(file, index=False, lineterminator="\r\n")


def _inert(cell: Any) -> Any:
    """Put a quote before text that a spreadsheet would run as a formula."""
    if cell is None or isinstance(cell, (int, float, np.number)):
        return cell
    text = str(cell)
    is_formula = text.lstrip()[:1] in tuple("=+-@") or text[:1] in ("\t", "\r")
    return f"'{text}" if is_formula else cell
