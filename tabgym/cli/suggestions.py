"""Spell what a message suggests as it is typed on the command line."""

import re
import shlex
from typing import Any

from tabgym.support.messages import Either, Message, Suggestion

# The keywords whose options have other names.
_OPTIONS = {"agent_class": "agent", "env_params": "sweep", "columns": "column"}
_PASSED_BY = {"agent": ("param", "-p"), "problem": ("env_option", "-o")}


def as_typed(message: str, command: Any) -> str:
    """Return a message with its suggestions spelled for this command of Typer's."""
    options = {option.name: option for option in getattr(command, "params", ())}
    return Message(message).spelled(lambda suggestion: _spelled(suggestion, options))


def _spelled(suggestion: Suggestion, options: dict[str, Any]) -> str:
    if isinstance(suggestion, Either):
        return suggestion.on_command_line
    name, value, of = suggestion
    if option := options.get(_OPTIONS.get(name, name)):
        return _as_option(option, value)
    if of in _PASSED_BY and _PASSED_BY[of][0] in options:
        if isinstance(value, dict):
            value = {key: "HEADING" if given is ... else given for key, given in value.items()}
        return f"{_PASSED_BY[of][1]} {_quoted(f'{name}=' + ('N' if value is ... else repr(value)))}"
    return f"{suggestion} (in Python)"


def _as_option(option: Any, value: Any) -> str:
    flag = option.opts[0]
    if isinstance(value, bool):
        return str(flag if value else option.secondary_opts[0])
    if isinstance(value, dict):
        ((role, heading),) = value.items()
        return f"{flag} {role}={'HEADING' if heading is ... else ''}"
    return f"{flag} {option.metavar if value is ... else _quoted(str(value))}"


def _quoted(text: str) -> str:
    """Quote for a shell. Double quotes suit Windows too, but a shell expands what is in them."""
    if shlex.quote(text) == text or re.search(r'["$`\\!]', text):
        return shlex.quote(text)
    return f'"{text}"'
