"""Spot a label that is probably a slip of the hand for another."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

WORD = re.compile(r"[^\W\d_]{2,}")
# Numbers, single letters and signs tell apart the members of a series, such as s1, B+ and room_a.
CODE = re.compile(r"(?<!\w)-?\d+(?:\.\d+)?|\d+|[^\W_]|[+<>=#]|-$")
SHORTEST_WORD = 3


def first_typo(suspects: Sequence[Any], known: Sequence[Any]) -> tuple[int, Any] | None:
    """The position of the first suspect that is nearly a known label, and that label.

    It is so if only case, punctuation or one slip in its words sets it apart.
    """
    if all(isinstance(label, int) for label in (*suspects, *known)):
        return None
    labels = {_split(label): label for label in known}
    spellings = {letters for letters, _ in labels}
    alphabet = sorted(set("".join(spellings)))

    @cache
    def near(letters: str) -> list[str]:
        slips = _slips(letters, alphabet) if len(letters) >= SHORTEST_WORD else ()
        return [word for word in (letters, *slips) if word in spellings]

    for position, suspect in enumerate(suspects):
        letters, codes = _split(suspect)
        for word in near(letters):
            if (word or codes) and (word, codes) in labels:
                return position, labels[word, codes]
    return None


def _split(label: Any) -> tuple[str, tuple[str, ...]]:
    """The letters of a label's words, in lower case, and its codes."""
    text = str(label)
    return "".join(WORD.findall(text)).casefold(), tuple(CODE.findall(WORD.sub("_", text)))


def _slips(word: str, alphabet: Sequence[str]) -> Iterator[str]:
    """The word with a letter dropped, added or changed, or with two neighbours swapped."""
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet:
            yield head + letter + tail
            yield head + letter + tail[1:]
