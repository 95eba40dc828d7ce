"""Read a column of numbers, flags, rewards or costs, however a spreadsheet wrote them."""

import re
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np

from tabgym.readers.sheets.headings import column_for
from tabgym.readers.sheets.sheet import Sheet
from tabgym.support.aliases import Bools, Floats
from tabgym.support.messages import Message

FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0"], 1) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0", "0,0"], 0
)
BLANK, UNREADABLE = 2, 3
COST_WORDS = re.compile(r"cost|expense|expenditure|spend|penalt|(?<![a-z])loss")
# These show that the sign is that of a reward, as in "profit or loss" and "negative cost".
REWARD_WORDS = re.compile(r"reward|profit|gain|revenue|income|saving|saved|minus|neg|^\s*-")


def read_flags(sheet: Sheet, role: str) -> Bools:
    """A column of flags; all false if there is no such column."""
    if role not in sheet:
        return np.zeros(len(sheet), bool)
    if (column := sheet.frame[role]).dtype == bool:
        return np.array(column)
    codes, cells = (column.astype(str) if column.dtype == object else column).factorize()
    words = [str(cell).strip().lower() for cell in cells]
    meanings = [FLAGS.get(word, UNREADABLE) if word else BLANK for word in words]
    flags = np.array([*meanings, BLANK], np.int8)[np.where(column.isna(), -1, codes)]
    # A blank means false only in a column that marks nothing but the true rows.
    sheet.refuse(flags >= (BLANK if 0 in meanings else UNREADABLE), role, "not True or False")
    return np.asarray(flags == 1)


def read_numbers(sheet: Sheet, role: str) -> Floats:
    """A column of finite numbers."""
    column = sheet.frame[role]
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        cells = [_tidied(cell) if isinstance(cell, str) else cell for cell in column.tolist()]
        mark = _decimal_mark(sheet, role, cells)
        numbers = np.array([_number(cell, mark) for cell in cells])
    sheet.refuse(~np.isfinite(numbers), role, "not a finite number such as -1250.5")
    return np.asarray(numbers)


def _tidied(text: str) -> str:
    """Drop currency signs and the spaces or apostrophes between thousands, and lead with any -."""
    text = normalize("NFKC", text)
    text = re.sub(r"[$€£¥]|^\s+|\s+$|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", text).replace("−", "-")
    # Accountants bracket a loss, or put its minus last.
    return re.sub(r"^\((.*)\)$|^(.+)-$", r"-\1\2", text.strip())


def _decimal_mark(sheet: Sheet, role: str, cells: list[Any]) -> str:
    """The column's decimal mark. A number such as 1,250 does not show it, so others must."""
    usual, other = sheet.marks
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}[{other}]\d{{3}}")
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    unclear = np.array([bool(grouped.fullmatch(text)) for text in texts])
    marks = {
        last[1]
        for text, is_unclear in zip(texts, unclear, strict=True)
        if not is_unclear and (last := re.search(r"([.,])[^.,]*$", text))
        if text.count(last[1]) == 1
    }
    if not marks:
        problem = f"in which {other!r} may mark thousands or decimals: write it without {other!r}"
        sheet.refuse(unclear, role, problem)
    return other if marks == {other} else usual


def _number(cell: Any, mark: str) -> float:
    """The cell's value, or NaN if it has none."""
    if not isinstance(cell, str):
        is_number = isinstance(cell, (Real, np.bool_)) or hasattr(cell, "__float__")
        return float(cell) if is_number and np.ndim(cell) == 0 else np.nan
    group = "," if mark == "." else "."
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{mark}]\d*)?", cell):
        cell = cell.replace(group, "")
    if group in cell:
        return np.nan
    top, _, bottom = re.sub(r"\s*%$", "/100", cell.replace(mark, ".")).partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return np.nan


def read_rewards(sheet: Sheet) -> tuple[Floats, list[str]]:
    """The reward of each row, less any cost, and a note of the sign if there is a cost."""
    if "cost" not in sheet:
        reward, (heading,) = read_numbers(sheet, "reward"), sheet.headings["reward"]
        words = str(heading).casefold()
        if COST_WORDS.search(words) and not REWARD_WORDS.search(words) and reward.max() > 0:
            raise ValueError(
                Message(
                    f"the column {heading!r} sounds like a cost, but a reward is maximised: give ",
                    column_for("cost"),
                    " instead, or rename it if more is better",
                )
            )
        return reward, []
    cost, (heading,) = read_numbers(sheet, "cost"), sheet.headings["cost"]
    if cost.min() < 0 and cost.max() <= 0:
        raise ValueError(
            Message(
                f"no cost in {heading!r} is above 0, so they may be rewards already: give ",
                column_for("reward"),
                " instead, or write what is paid as a positive number",
            )
        )
    if "reward" in sheet:
        note = f"each reward is {sheet.headings['reward'][0]!r} minus {heading!r}"
        return read_numbers(sheet, "reward") - cost, [note]
    # Subtracting from 0 leaves no negative zeros to print.
    return 0 - cost, [f"{heading!r} is minimised, so a value of -5 is a cost of 5"]
