"""Messages whose suggestion is data, so that Python and the command line can each spell it."""

import json
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self


class Keyword(NamedTuple):
    """An argument to give. `...` stands for a value that the user must choose.

    Attributes:
        of: What takes it: the function or command itself, the agent, or the problem.
    """

    name: str
    value: Any = ...
    of: Literal["call", "agent", "problem"] = "call"

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is ... else _as_code(self.value)}"


class Either(NamedTuple):
    """Something that Python and the command line have different names for."""

    in_python: str
    on_command_line: str

    def __str__(self) -> str:
        return self.in_python


Suggestion = Keyword | Either


class Message(str):
    """The text of an error or a warning as Python spells it, made of text and suggestions.

    `str(error)` gives it back whole, so one message can be a part of another.
    """

    parts: list[str | Suggestion]

    def __new__(cls, *parts: str | Suggestion) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = [inner for part in parts for inner in getattr(part, "parts", [part])]
        return message

    def __str__(self) -> str:
        return self

    def spelled(self, spell: Callable[[Suggestion], str]) -> str:
        """The text with each suggestion spelled in another way."""
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


def _as_code(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_code(k)}: {_as_code(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "..." if value is ... else repr(value)
