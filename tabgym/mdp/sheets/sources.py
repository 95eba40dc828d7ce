"""Gather the columns of a file, a DataFrame, a dict of arrays or rows."""

import csv
import itertools
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tabgym.mdp.sheets.headings import Columns, Layout, find_roles, usual_role
from tabgym.mdp.sheets.sheet import Sheet

MAX_ROWS, MAX_BYTES = 50_000_000, 2_000_000_000
# A title and notes may stand above the headings.
MOST_TITLE_ROWS, LONGEST_HEADING_ROW = 20, 100_000
SEPARATORS = ",;\t|"
LABELS = ("state", "action", "next_state", "episode")


def is_csv(value: Any) -> bool:
    """Whether a value is the path of a table or a log, by its ending."""
    return isinstance(value, (str, os.PathLike)) and Path(value).suffix.lower() in (".csv", ".tsv")


def open_sheet(source: Any, layout: Layout, columns: Columns) -> Sheet:
    """Read the columns that a layout names, leaving out rows that are blank."""
    if isinstance(source, (str, os.PathLike)):
        name = os.fspath(source)
        frame, separator = _from_file(name, layout, columns)
    else:
        name, separator = f"the {layout.kind}", ""
        frame = _from_memory(source, layout, columns)
    if frame["reward"].isna().any():
        frame = frame.dropna(how="all")
    if frame.empty:
        raise ValueError(f"{name} is empty")
    return Sheet(frame, name, separator)


def _from_file(path: str, layout: Layout, columns: Columns) -> tuple[Any, str]:
    import pandas as pd

    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is too large: the limit is {MAX_BYTES:,} bytes")
    try:
        above, separator, headings = _heading_row(path, columns)
        positions = find_roles(headings, layout, columns)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                path,
                sep=separator,
                decimal="," if separator == ";" else ".",
                encoding="utf-8-sig",
                skiprows=above + 1,
                names=range(len(headings)),
                index_col=False,
                # Labels stay as they were typed. Categories would turn 007 into 7.
                dtype={i: object for role, i in positions.items() if role in LABELS},
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                nrows=MAX_ROWS + 1,
            )
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        is_first = isinstance(error, pd.errors.ParserWarning)
        cause = f"row {above + 2} has too many cells" if is_first else str(error).strip()
        raise ValueError(
            f"{path}: {cause.rpartition('C error: ')[2]}; give each row one cell for each heading, "
            "with quotes around a cell that holds the separator"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    _require_few(len(frame))
    frame.index += above + 2
    return frame[list(positions.values())].set_axis(list(positions), axis=1), separator


def _heading_row(path: str, columns: Columns) -> tuple[int, str, list[str]]:
    """The number of rows above the headings, the separator and the headings."""
    with Path(path).open(encoding="utf-8-sig") as file:
        lines = [file.readline(LONGEST_HEADING_ROW) for _ in range(MOST_TITLE_ROWS + 1)]
    if not "".join(lines).strip():
        raise ValueError("the file is empty")
    named = {str(name).casefold() for item in dict(columns or {}).items() for name in item}

    def likeness(reading: tuple[int, str, list[str]]) -> tuple[int, bool]:
        cells = {cell.strip().casefold() for cell in reading[2]}
        known = len(
            {usual_role(cell) or cell for cell in cells if usual_role(cell) or cell in named}
        )
        return (min(known, 3) if known > 1 else 0), len(cells) > 3

    readings = (
        (above, separator, cells)
        for separator in SEPARATORS
        for above, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    )
    return max(sorted(readings, key=lambda reading: reading[0]), key=likeness)


def _from_memory(source: Any, layout: Layout, columns: Columns) -> Any:
    import pandas as pd

    if not isinstance(source, Iterable):
        raise TypeError(
            f"a {layout.kind} is a CSV path, a DataFrame, a dict of arrays or rows, not {source!r}"
        )
    if isinstance(source, pd.DataFrame) and any(source.index.names):
        source = source.reset_index([n for n in source.index.names if n and n not in source])
    headings = getattr(source, "columns", getattr(getattr(source, "dtype", None), "names", None))
    if headings is None and not isinstance(source, Mapping):
        source, columns = _from_rows(source, layout, columns)
    headings = list(source if headings is None else headings)
    cells = {
        role: source[headings[position]]
        for role, position in find_roles(headings, layout, columns).items()
    }
    if len(set(map(len, cells.values()))) > 1:
        raise ValueError(f"the columns of the {layout.kind} differ in length")
    _require_few(len(cells["state"]))
    return pd.DataFrame({role: _series(column) for role, column in cells.items()}, copy=False)


def _from_rows(source: Any, layout: Layout, columns: Columns) -> tuple[dict[Any, Any], Columns]:
    """Turn rows into columns. The mapping is returned too, unless the rows have no names."""
    if hasattr(source, "__len__"):
        _require_few(len(source))
    is_array = isinstance(source, np.ndarray)
    rows: Any = source if is_array else list(itertools.islice(source, MAX_ROWS + 1))
    if len(rows) == 0:
        raise ValueError(f"the {layout.kind} is empty")
    fields = getattr(rows[0], "_fields", ())
    if fields and (columns or set(layout.required) <= set(map(usual_role, fields))):
        rows = [row._asdict() for row in rows]
    if isinstance(rows[0], Mapping):
        headings = dict.fromkeys(itertools.chain.from_iterable(rows))
        return {heading: [row.get(heading) for row in rows] for heading in headings}, columns
    roles = (layout.required + layout.optional)[:6]
    for number, row in enumerate(rows[:1] if is_array else rows):
        if not (hasattr(row, "__len__") and len(layout.required) <= len(row) <= len(roles)):
            raise ValueError(
                f"row {number} of the {layout.kind}: expected {', '.join(layout.required)} "
                f"and optionally {', '.join(roles[len(layout.required) :])}"
            )
    cells = rows.T if is_array else itertools.zip_longest(*rows, fillvalue=False)
    return dict(zip(roles, cells, strict=False)), None


def _series(column: Any) -> Any:
    import pandas as pd

    if isinstance(column, pd.Series):
        return column.reset_index(drop=True)
    if isinstance(column, np.ndarray) and column.ndim == 1:
        return pd.Series(column, copy=False)
    cells = column.values() if isinstance(column, Mapping) else column
    return pd.Series(np.fromiter(cells, object, len(column))).infer_objects()


def _require_few(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"there are too many rows: the limit is {MAX_ROWS:,}")
