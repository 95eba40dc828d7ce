"""How an agent looks in a notebook."""

from contextlib import suppress
from typing import Any

import numpy as np

from tabgym.agents.settings import shown_settings
from tabgym.spaces import GrowingIndex
from tabgym.support import display
from tabgym.support.tables import frame_of

# Past this many state-action pairs, working out the policy is too slow for a glance.
MOST_PAIRS = 200_000


def agent_html(agent: Any) -> str:
    """Return its settings, and what it has learned about the states that it has visited most."""
    steps, episodes = display.count(agent.steps, "step"), display.count(agent.episodes, "episode")
    settings = ", ".join(f"{name}={value}" for name, value in shown_settings(agent).items())
    sections = [display.lines(settings)]
    lists_states = agent.steps and not isinstance(agent.states, GrowingIndex)
    if lists_states and agent.visits.size <= MOST_PAIRS:
        with suppress(NotImplementedError):  # A user's rule need not declare its policy.
            sections.append(_most_visited(agent))
    return display.card(f"{type(agent).__name__} after {steps} and {episodes}", *sections)


def _most_visited(agent: Any) -> str:
    learned = agent.learned_values()
    if learned.visits is None:
        return ""
    visits = learned.visits.sum(axis=1)
    visited = int(np.count_nonzero(visits))
    rows = np.argsort(-visits, kind="stable")[: min(visited, display.SHOWN_ROWS)]
    frame = frame_of(
        state=[agent.states.decode(row) for row in rows.tolist()],
        action=[agent.actions.decode(action) for action in agent.policy[rows].tolist()],
        **({} if learned.v is None else {"value": learned.v[rows]}),
        visits=visits[rows],
    )
    seen = f"It has acted in {visited:,} of {len(visits):,} states. The most visited come first."
    return display.lines(seen) + display.table(frame, visited, "state")
