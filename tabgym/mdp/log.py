"""Logged steps, checked, numbered and put in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from tabgym.mdp.episodes import arrange
from tabgym.mdp.sheets import Columns, Layout, open_sheet, read_flags, read_labels, read_numbers
from tabgym.spaces import Index, index_of
from tabgym.support.arrays import Bools, Floats, Ints

LOG = Layout(
    "log",
    required=("state", "action", "reward", "next_state"),
    optional=("terminated", "truncated", "done", "episode", "step"),
)


@dataclass(frozen=True)
class Log:
    """An entry for each step, with the steps of an episode together and in order.

    Attributes:
        state, action, next_state: Indices. `next_state` is -1 where the log does not give it.
        terminated, truncated: As the log has them; all false if it does not.
        is_first: Whether the step begins an episode.
        state_labels, action_labels: The label of each index.
    """

    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    terminated: Bools
    truncated: Bools
    is_first: Bools
    state_labels: Sequence[Any]
    action_labels: Sequence[Any]

    def __len__(self) -> int:
        return len(self.state)


def read_log(
    log: Any,
    columns: Columns = None,
    states: Index | gym.Space[Any] | None = None,
    actions: Index | gym.Space[Any] | None = None,
) -> Log:
    """Check and number a whole log, so that a bad row is found before any is used.

    Args:
        log: A CSV path, a DataFrame, a dict of arrays, or rows. Rows without names hold the state,
            action, reward, next state and optionally terminated and truncated.
        columns: Headings that are not the usual ones, as in `{"state": "condition"}`.
        states: A space or its index, whose numbering is then used and whose labels are a range.
            By default the labels are those in the log, sorted.
        actions: Likewise.
    """
    sheet = open_sheet(log, LOG, columns)
    reward = read_numbers(sheet, "reward")
    terminated, truncated = read_flags(sheet, "terminated"), read_flags(sheet, "truncated")
    if "terminated" in sheet:
        truncated |= read_flags(sheet, "done") & ~terminated
    else:
        terminated = read_flags(sheet, "done") & ~truncated
    (action,), action_labels = read_labels(sheet, ["action"], _indexed(actions))
    (state, following), state_labels = read_labels(sheet, ["state", "next_state"], _indexed(states))
    order, is_first = arrange(sheet, state, following, terminated | truncated)
    state, following = state[order], following[order]
    # Within an episode, the next row tells where a step led.
    (blank,) = ((following[:-1] < 0) & ~is_first[1:]).nonzero()
    following[blank] = state[blank + 1]
    return Log(
        state,
        action[order],
        reward[order],
        following,
        terminated[order],
        truncated[order],
        is_first,
        state_labels,
        action_labels,
    )


def _indexed(space: Index | gym.Space[Any] | None) -> Index | None:
    return index_of(space) if isinstance(space, gym.Space) else space
