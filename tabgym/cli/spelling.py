"""Spell out the characters that a console or a pipe cannot encode, such as arrows in cp1252."""

import codecs
import io
import sys
import unicodedata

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
