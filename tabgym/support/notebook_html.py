"""How an object looks in a notebook: a title, some figures, a short table and notes.

Nothing here sets a colour, so the text follows the notebook's light or dark theme.
"""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabgym.support.aliases import DataFrame
from tabgym.support.text import cell_text, counted, shortened

# This is enough for the whole of a 4×4 grid.
SHOWN_ROWS = 16
MOST_CHARACTERS = 300
_CELL = "padding:0.2em 0.7em;text-align:"


def card(title: str, *sections: str) -> str:
    """Return the HTML for a title, over sections that the functions below have made."""
    return (
        '<div class="tabgym tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f"<strong>{escaped(title)}</strong>{''.join(sections)}</div>"
    )


def facts(named: Mapping[str, Any]) -> str:
    """Return a section with a line for each name and its value, unless that is None."""
    return _table(
        f'<th scope="row" style="{_CELL}left;font-weight:normal">{escaped(name)}</th>'
        + _cells("td", [value], "left")
        for name, value in named.items()
        if value is not None
    )


def table(frame: DataFrame, total: int | None = None, unit: str = "row") -> str:
    """Return a section with the first rows of a table that has, or stands for, `total` rows."""
    shown = frame.iloc[:SHOWN_ROWS]
    rows = [_cells("td", row, "right") for row in shown.itertuples(index=False)]
    left_out = (len(frame) if total is None else total) - len(shown)
    text = _table([_cells("th", frame.columns, "right"), *rows])
    return text + (lines(f"… and {counted(left_out, f'more {unit}')}") if left_out else "")


def lines(*sentences: str) -> str:
    """Return a section with each sentence on a line of its own."""
    return "".join(f'<div style="margin:0.3em 0">{escaped(each)}</div>' for each in sentences)


def notes(phrases: Sequence[str]) -> str:
    """Return a section with a line for each note."""
    return lines(*(f"Note: {phrase}." for phrase in phrases))


def escaped(value: Any) -> str:
    """Return a value as short HTML that shows just as it is written."""
    text = shortened(cell_text(value), MOST_CHARACTERS)
    # Not every notebook heeds the card's classes, but none typesets mathematics across tags.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))


def _cells(tag: str, values: Iterable[Any], align: str) -> str:
    return "".join(f'<{tag} style="{_CELL}{align}">{escaped(value)}</{tag}>' for value in values)


def _table(rows: Iterable[str]) -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table style="margin:0.4em 0;width:auto;table-layout:auto">{body}</table>'
