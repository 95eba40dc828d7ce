"""Make pandas tables, and write them as CSV."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabgym.support.aliases import DataFrame
from tabgym.support.files import FilePath, replacing
from tabgym.support.text import unused_name


def frame_of(**columns: Any) -> DataFrame:
    """Make a table in which lists of labels stay as they are, where pandas would convert them."""
    import pandas as pd

    def column(cells: Any) -> Any:
        is_mixed = isinstance(cells, list) and set(map(type, cells)) not in ({int}, {float}, {str})
        return pd.Series(cells, dtype=object if is_mixed else None)

    return pd.DataFrame({name: column(cells) for name, cells in columns.items()})


def with_parts(frame: DataFrame) -> DataFrame:
    """Add a column for each part of the states, if those are tuples, arrays or dicts alike."""
    column = "observation" if "observation" in frame else "state"
    if frame[column].dtype != object:
        return frame
    parts = [_parts(state, column) for state in frame[column].tolist()]
    layouts = {tuple(each) for each in parts if each}
    if len(layouts) != 1:
        return frame
    taken, columns = set(frame), {}
    for name in layouts.pop():
        heading = unused_name(f"{column}_{name}" if name in taken else name, taken)
        columns[heading] = [each.get(name) for each in parts]
        taken.add(heading)
    return frame.join(frame_of(**columns))


def _parts(state: Any, name: str) -> dict[str, Any]:
    """A state's innermost parts by name. A state of one piece has none."""
    if isinstance(state, Mapping) or hasattr(state, "_asdict"):
        named = state if isinstance(state, Mapping) else state._asdict()
        items = [(str(key), part) for key, part in named.items()]
    elif isinstance(state, (tuple, np.ndarray)):
        listed = state if isinstance(state, tuple) else state.ravel().tolist()
        items = [(f"{name}_{place}", part) for place, part in enumerate(listed)]
    else:
        return {}
    return {k: v for key, part in items for k, v in (_parts(part, key) or {key: part}).items()}


def write_csv(frame: DataFrame, path: FilePath) -> None:
    """Write a table atomically. Text that a spreadsheet would run gets a leading quote."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = np.fromiter(map(_inert, frame[name]), object, len(frame))
    with replacing(path) as file:
        frame.rename(columns=_inert).to_csv(file, index=False, lineterminator="\r\n")


def _inert(cell: Any) -> Any:
    """Put a quote before text that a spreadsheet would run as a formula."""
    if cell is None or isinstance(cell, (int, float, np.number)):
        return cell
    text = str(cell)
    is_formula = text.lstrip()[:1] in tuple("=+-@") or text[:1] in ("\t", "\r")
    return f"'{text}" if is_formula else cell
