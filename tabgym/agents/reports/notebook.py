"""How an agent looks in a notebook."""

import reprlib
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from tabgym.agents.settings import Configured, settings_of
from tabgym.compiler.introspection.ownership import is_ours
from tabgym.schedules import Schedule
from tabgym.spaces import GrowingIndex
from tabgym.support import notebook_html
from tabgym.support.frames import frame_of
from tabgym.support.plain_data import plain_setting
from tabgym.support.text import counted
from tabgym.support.user_code import name_of, parameters_of

# Past this many state-action pairs, working out the policy is too slow for a glance.
MOST_PAIRS = 200_000
_SHOWN_TYPES = (int, float, str, np.generic, np.ndarray, Schedule)


def agent_html(agent: Any) -> str:
    """Return its settings, and what it has learned about the states that it has visited most."""
    steps, episodes = counted(agent.steps, "step"), counted(agent.episodes, "episode")
    settings = ", ".join(f"{name}={value}" for name, value in shown_settings(agent).items())
    sections = [notebook_html.lines(settings)]
    lists_states = agent.steps and not isinstance(agent._state_index, GrowingIndex)
    if lists_states and agent.visits.size <= MOST_PAIRS:
        with suppress(NotImplementedError):  # A user's rule need not declare its policy.
            sections.append(_most_visited(agent))
    return notebook_html.card(f"{type(agent).__name__} after {steps} and {episodes}", *sections)


def _most_visited(agent: Any) -> str:
    learned = agent.learned_values()
    if learned.visits is None:
        return ""
    visits = learned.visits.sum(axis=1)
    visited = int(np.count_nonzero(visits))
    rows = np.argsort(-visits, kind="stable")[: min(visited, notebook_html.SHOWN_ROWS)]
    frame = frame_of(
        state=[agent._state_index.decode(row) for row in rows.tolist()],
        action=[agent._action_index.decode(action) for action in agent.policy[rows].tolist()],
        **({} if learned.v is None else {"value": learned.v[rows]}),
        visits=visits[rows],
    )
    seen = f"It has acted in {visited:,} of {len(visits):,} states. The most visited come first."
    return notebook_html.lines(seen) + notebook_html.table(frame, visited, "state")


def shown_settings(agent: Any) -> dict[str, Any]:
    """Return an agent's settings as numbers, flags and text, with those of a user's class first.

    A keyword of a user's constructor counts if the agent keeps it under the same name, with or
    without a leading underscore. Settings that are None are left out.

    Args:
        agent: Any agent, whether or not it extends one of tabgym's classes.
    """
    cls = type(agent)
    shown = {}
    for name in _own_keywords(cls) + (settings_of(cls) if isinstance(agent, Configured) else []):
        value = getattr(agent, name if hasattr(agent, name) else f"_{name}", None)
        if isinstance(value, _SHOWN_TYPES):
            shown[name] = plain_setting(value)
        elif isinstance(value, (list, tuple)):
            shown[name] = reprlib.repr(value)
        elif value is not None:  # The repr of a function or an object would hold an address.
            shown[name] = name_of(value)
    return shown


def _own_keywords(cls: type) -> list[str]:
    """What the constructors of a user's classes take, after the two spaces."""
    users = [base for base in cls.__mro__ if not is_ours(base)]
    constructors = [vars(base).get("__init__") for base in users]
    return [
        parameter.name
        for constructor in constructors
        if isinstance(constructor, FunctionType)
        for position, parameter in enumerate(parameters_of(constructor).values())
        if parameter.kind == parameter.KEYWORD_ONLY
        or (position > 2 and parameter.kind == parameter.POSITIONAL_OR_KEYWORD)
    ]
