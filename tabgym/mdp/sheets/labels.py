"""Number the states or actions that some columns name."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np

from tabgym.mdp.sheets.sheet import Sheet
from tabgym.spaces import Index
from tabgym.spaces.description import is_text
from tabgym.support.arrays import Bools, Ints

# A column of whole numbers with a blank in it is often exported as 3.0.
WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})([.,]0+)?")
INVISIBLE = re.compile(r"[\s\x00-\x1f\u200b\ufeff]")
NOTHING = {"na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-"}


def read_labels(
    sheet: Sheet, roles: Sequence[str], index: Index | None = None
) -> tuple[list[Ints], Sequence[Any]]:
    """The indices in each of these columns, with -1 for a blank, and the label of each index.

    Only the columns after the first may have blanks. Without an `index`, the labels are sorted,
    and text becomes numbers only if every label is a whole number, plainly written.
    """
    columns = [_distinct(sheet.frame[role], keeps_form=index is not None) for role in roles]
    codes, cells = [codes for codes, _ in columns], [cells for _, cells in columns]
    if sheet.separator:
        cells = _from_text(cells, has_numbers=index is None or not is_text(index.space))

    def rows_with(column: int, cell: int) -> Bools:
        return np.asarray(codes[column] == cell)

    if index is None:
        labels = _sorted({cell for column in cells for cell in column} - {None})
        number = {label: i for i, label in enumerate(labels)}
        indices = [[number.get(cell, -1) for cell in column] for column in cells]
        if sheet.separator and (twins := _nearly_alike(labels)):
            column = next(i for i, column in enumerate(cells) if twins[0] in column)
            problem = f"but {twins[1]!r} occurs too: spell them alike, or rename one if they differ"
            sheet.refuse(rows_with(column, cells[column].index(twins[0])), roles[column], problem)
    else:
        labels, indices = range(index.size), [[] for _ in roles]
        for column, found in enumerate(indices):
            try:
                for cell in cells[column]:
                    found.append(-1 if cell is None else _encoded(cell, index))
            except (TypeError, ValueError) as error:
                raise sheet.error(rows_with(column, len(found)).argmax(), error) from None
        labels = range(index.size)  # It may have grown.
    numbered = [np.array([*found, -1])[code] for found, code in zip(indices, codes, strict=True)]
    sheet.refuse(numbered[0] < 0, roles[0], "but every row needs one")
    return numbered, labels


def _distinct(column: Any, keeps_form: bool) -> tuple[Ints, list[Any]]:
    """A code for each cell, which is -1 for a blank, and the value of each code."""
    if not keeps_form and column.dtype == np.int64:
        numbers = column.to_numpy()
        if 0 <= numbers.min(initial=0) <= numbers.max(initial=0) < len(numbers):
            # Counting small whole numbers is several times as fast as hashing them.
            occurs = np.bincount(numbers) > 0
            return (occurs.cumsum() - 1)[numbers], np.flatnonzero(occurs).tolist()
    try:
        codes, cells = column.factorize()
    except TypeError:  # Arrays, lists and dicts have no hash.
        if not keeps_form:
            return _distinct(column.map(_hashable), keeps_form)
        codes, cells = np.where(column.isna(), -1, np.arange(len(column))), column
    return codes, [_plain(cell) for cell in cells.tolist()]


def _hashable(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, Mapping):
        cell = sorted(cell.items(), key=repr)
    return tuple(map(_hashable, cell)) if isinstance(cell, (list, tuple)) else cell


def _plain(cell: Any) -> Any:
    """An array that also holds rewards or blanks stores whole numbers as floats."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else None if np.isnan(cell) else cell
    return None if isinstance(cell, str) and not cell else cell


def _from_text(columns: list[list[Any]], has_numbers: bool) -> list[list[Any]]:
    texts = [
        [normalize("NFC", cell or "").strip() or None for cell in column] for column in columns
    ]
    # Among numbers, a word such as NA that never stands in the first column is a blank.
    words = {
        text
        for position, column in enumerate(texts)
        for text in column
        if text and not WHOLE.fullmatch(text) and (position == 0 or text.lower() not in NOTHING)
    }
    if words or not has_numbers:
        return texts
    return [
        [int(whole[1]) if (whole := WHOLE.fullmatch(text or "")) else None for text in column]
        for column in texts
    ]


def _sorted(labels: set[Any]) -> Sequence[Any]:
    try:
        ordered = sorted(labels)
    except TypeError:
        ordered = sorted(labels, key=repr)
    is_range = all(type(label) is int and label == i for i, label in enumerate(ordered))
    return range(len(ordered)) if is_range else ordered


def _nearly_alike(labels: Sequence[Any]) -> tuple[str, str] | None:
    """Two words that are probably one. Single letters, such as a and A, are taken to differ."""
    seen: dict[str, str] = {}
    for word in (label for label in labels if isinstance(label, str) and len(label) > 1):
        plain = " ".join(filter(None, INVISIBLE.split(normalize("NFKC", word).casefold())))
        if (twin := seen.setdefault(plain.rstrip(".") or word, word)) != word:
            return twin, word
    return None


def _encoded(cell: Any, index: Index) -> int:
    if isinstance(cell, str) and not is_text(index.space):
        with suppress(ValueError, SyntaxError):  # A file holds a tuple as text.
            cell = _plain(ast.literal_eval(cell))
    return index.encode(cell)
