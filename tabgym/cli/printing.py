"""Print plain text and JSON, spelling out what a console cannot encode, as arrows in cp1252."""

import codecs
import io
import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from tabgym.support.plain_data import to_json
from tabgym.support.text import format_rows

HANDLER = "tabgym.spell"
_SPELLINGS = {
    **dict(zip("←↓→↑", "<v>^", strict=True)),
    **{"↖": "<^", "↗": "^>", "↙": "<v", "↘": "v>"},
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("′‘’", "'"),  # noqa: RUF001
    **dict.fromkeys("“”", '"'),
    **{"×": "x", "·": ".", "±": "+/-", "≤": "<=", "≥": ">=", "∞": "inf", "√": "sqrt"},
    **{"§": "section ", "€": "EUR", "£": "GBP", "λ": "lambda", "Λ": "Lambda"},
}


def print_json(result: Any) -> None:
    """Print one line of JSON, in ASCII. Infinity and NaN become null."""
    print(json.dumps(to_json(result)))


def print_table(rows: Iterable[Sequence[Any]], align: str = "<") -> None:
    """Print rows in columns."""
    cells = ([as_printed(x) if isinstance(x, str) else x for x in row] for row in rows)
    print(format_rows(cells, align))


def spell_in_output() -> None:
    """Have standard output and standard error spell out what they cannot encode."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=HANDLER)


def as_printed(text: str) -> str:
    """Return the text as standard output will show it, so that its width can be measured."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, HANDLER).decode(encoding)


def _spell(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    # This parts accents from their letters, and turns subscripts and the like into plain ones.
    base = "".join(
        part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part)
    )
    if base != character:
        return "".join(map(_spell, base))
    match unicodedata.name(character, "").split():
        case ["GREEK", "SMALL", "LETTER", *_, name]:
            return name.lower()
        case ["GREEK", "CAPITAL", "LETTER", *_, name]:
            return name.capitalize()
    # An escape at least keeps two labels in another script apart.
    return character.encode("ascii", "backslashreplace").decode()


def _handle(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_spell, error.object[error.start : error.end])), error.end


codecs.register_error(HANDLER, _handle)
