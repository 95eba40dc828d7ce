"""Gather the columns of a file, a DataFrame, a dict of arrays or rows."""

import csv
import itertools
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tabgym.readers.sheets.headings import LABELS, Columns, SheetKind, each, find_roles, usual_role
from tabgym.readers.sheets.sheet import Sheet, keys_of
from tabgym.support.messages import Message

MAX_ROWS, MAX_BYTES = 50_000_000, 2_000_000_000
# A title and notes may stand above the headings.
MOST_TITLE_ROWS, LONGEST_HEADING_ROW = 20, 100_000
MOST_UNNAMED_COLUMNS = 6
SEPARATORS = ",;\t|"
# The headings, the positions of each role among them, and the column at each position.
Found = tuple[Sequence[Any], dict[str, list[int]], Any]


def is_csv(value: Any) -> bool:
    """Whether a value is the path of a table or a log, by its ending."""
    return isinstance(value, (str, os.PathLike)) and Path(value).suffix.lower() in (".csv", ".tsv")


def open_sheet(source: Any, kind: SheetKind, columns: Columns) -> Sheet:
    """Read the columns that this kind of sheet has, leaving out rows that are blank."""
    import pandas as pd

    if isinstance(source, (str, os.PathLike)):
        name = os.fspath(source)
        (headings, positions, cells), separator = _from_file(name, kind, columns)
    else:
        name, separator = f"the {kind.name}", ""
        headings, positions, cells = _from_memory(source, kind, columns)
    named = {role: [headings[i] for i in found] for role, found in positions.items()}
    keys = [key for role in named for key in keys_of(role, named[role])]
    used = list(itertools.chain(*positions.values()))
    frame = pd.DataFrame({key: cells[i] for key, i in zip(keys, used, strict=True)}, copy=False)
    # This quick test spares most sheets a copy.
    if frame["reward" if "reward" in named else "cost"].isna().any():
        frame = frame.dropna(how="all")
    if frame.empty:
        raise ValueError(f"{name} is empty")
    others = {headings[i]: cells[i] for i in cells if i not in used}
    return Sheet(frame, name, named, others, separator)


def _from_file(path: str, kind: SheetKind, columns: Columns) -> tuple[Found, str]:
    import pandas as pd

    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is too large: the limit is {MAX_BYTES:,} bytes")
    try:
        above, separator, headings = _heading_row(path, columns)
        positions = find_roles(headings, kind, columns)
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
                dtype={i: object for role in LABELS for i in positions.get(role, ())},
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
        raise ValueError(Message(f"{path}: ", str(error))) from None
    _require_few(len(frame))
    frame.index += above + 2
    return (headings, positions, frame), separator


def _heading_row(path: str, columns: Columns) -> tuple[int, str, list[str]]:
    """The number of rows above the headings, the separator and the headings."""
    with Path(path).open(encoding="utf-8-sig") as file:
        lines = [file.readline(LONGEST_HEADING_ROW) for _ in range(MOST_TITLE_ROWS + 1)]
    if not "".join(lines).strip():
        raise ValueError("the file is empty")
    given = dict(columns or {})
    named = {str(name).casefold() for role in given for name in (role, *each(given[role]))}

    def likeness(reading: tuple[int, str, list[str]]) -> tuple[int, bool]:
        """Three known headings are proof enough, and one alone may be a word in a title."""
        cells = {cell.strip().casefold() for cell in reading[2]}
        known = {usual_role(cell) or cell for cell in cells if usual_role(cell) or cell in named}
        return (min(len(known), 3) if len(known) > 1 else 0), len(cells) > 3

    readings = (
        (above, separator, cells)
        for separator in SEPARATORS
        for above, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    )
    # Of readings that are equally good, the highest in the file wins.
    return max(sorted(readings, key=lambda reading: reading[0]), key=likeness)


def _from_memory(source: Any, kind: SheetKind, columns: Columns) -> Found:
    import pandas as pd

    if not isinstance(source, Iterable):
        raise TypeError(
            f"a {kind.name} is a CSV path, a DataFrame, a dict of arrays or rows, not {source!r}"
        )
    if isinstance(source, pd.DataFrame) and any(source.index.names):
        source = source.reset_index([n for n in source.index.names if n and n not in source])
    headings = getattr(source, "columns", getattr(getattr(source, "dtype", None), "names", None))
    if headings is None and not isinstance(source, Mapping):
        source, columns = _from_rows(source, kind, columns)
    headings = list(source if headings is None else headings)
    positions = find_roles(headings, kind, columns)
    cells = {i: source[headings[i]] for found in positions.values() for i in found}
    length, *other_lengths = set(map(len, cells.values()))
    if other_lengths:
        raise ValueError(f"the columns of the {kind.name} differ in length")
    _require_few(length)
    for i, column in enumerate(source[heading] for heading in headings):
        is_flat = isinstance(column, list) or getattr(column, "ndim", 0) == 1
        if is_flat and len(column) == length:
            cells[i] = column
    return headings, positions, {i: _series(column) for i, column in cells.items()}


def _from_rows(source: Any, kind: SheetKind, columns: Columns) -> tuple[dict[Any, Any], Columns]:
    """Turn rows into columns. The mapping is returned too, unless the rows have no names."""
    if hasattr(source, "__len__"):
        _require_few(len(source))
    is_array = isinstance(source, np.ndarray)
    rows: Any = source if is_array else list(itertools.islice(source, MAX_ROWS + 1))
    if len(rows) == 0:
        raise ValueError(f"the {kind.name} is empty")
    fields = getattr(rows[0], "_fields", ())
    named = {"reward" if role == "cost" else role for role in map(usual_role, fields)}
    if fields and (columns or set(kind.required) <= named):
        rows = [row._asdict() for row in rows]
    if isinstance(rows[0], Mapping):
        headings = dict.fromkeys(itertools.chain.from_iterable(rows))
        return {heading: [row.get(heading) for row in rows] for heading in headings}, columns
    roles = (kind.required + kind.optional)[:MOST_UNNAMED_COLUMNS]
    for number, row in enumerate(rows[:1] if is_array else rows):
        if not (hasattr(row, "__len__") and len(kind.required) <= len(row) <= len(roles)):
            raise ValueError(
                f"row {number} of the {kind.name}: expected {', '.join(kind.required)} "
                f"and optionally {', '.join(roles[len(kind.required) :])}"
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
