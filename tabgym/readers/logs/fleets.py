"""Find where the episodes begin in a log that does not name them, and may interleave several.

A fleet's log is often sorted by date, so that a row follows on from one some way above it. To take
every break for a new episode would then value the advice from states in which nothing began.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tabgym.support.aliases import Bools, Ints

LARGEST_FLEET, PROBES, MOST_SIZES_TRIED = 100_000, 200, 5
# Rows may be missing, so this share of the changes of state need not be followed up.
MOST_GAPS = 0.1
# Fewer changes of state than this could follow on by chance.
FEWEST_CHANGES = 10
Others = Iterable[tuple[Any, Any]]


class Steps(NamedTuple):
    """Each row's state, its next state or -1, and whether its episode stops there."""

    state: Ints
    next_state: Ints
    ends: Bools

    def taken(self, rows: Ints | slice) -> "Steps":
        """These rows, in this order."""
        return Steps(self.state[rows], self.next_state[rows], self.ends[rows])

    def breaks(self, lag: int = 1) -> Ints:
        """The rows that lead to a state in which the row `lag` below them does not start."""
        leads_on = (~self.ends & (self.next_state >= 0))[:-lag]
        return np.flatnonzero(leads_on & (self.state[lag:] != self.next_state[:-lag]))


def find_starts(steps: Steps, is_first: Bools, others: Others) -> tuple[Ints, list[str]]:
    """The rows that begin an episode, and a note of whatever had to be assumed.

    Args:
        steps: The rows of the log.
        is_first: The rows that begin an episode if the episodes come one after another.
        others: The log's unused columns, as (heading, column). One of them may name the machines.
    """
    firsts, state = np.flatnonzero(is_first), steps.state
    if not (breaks := int(is_first[steps.breaks() + 1].sum())):
        return firsts, []
    for machine, note in _groupings(steps, breaks, others):
        order = np.argsort(machine, kind="stable")
        for rows in (order, order[::-1]):  # The newest row may come first.
            if (starts := _starts_if_chained(steps, machine, rows, breaks)) is not None:
                return starts, [note]
    if np.ptp(state[firsts]) == 0:
        return firsts, []
    return firsts, [
        f"{breaks:,} of {len(state):,} rows do not follow on from the row before, and the "
        "values count each as the start of an episode. If the rows mix several machines or are "
        "out of order, add a column 'episode' that tells whose each row is"
    ]


def _groupings(steps: Steps, breaks: int, others: Others) -> Iterator[tuple[Ints, str]]:
    """Ways in which the rows might be shared among machines, with a note for each."""
    for heading, column in others:
        try:
            machine, names = column.factorize()
        except TypeError:  # Lists and dicts name nothing.
            continue
        if 1 < len(names) <= breaks and machine.min() >= 0:
            yield machine, f"the rows follow on within each {heading!r}, so that is the episode"
    count = len(steps.state)
    yield np.zeros(count, np.int8), "the rows follow on from the last to the first"
    for size in (*_fleet_sizes(steps), *_fleet_sizes(steps.taken(slice(None, None, -1)))):
        note = f"rows that are {size:,} apart follow on, so that many episodes run side by side"
        yield np.arange(count) % size, note


def _fleet_sizes(steps: Steps) -> list[int]:
    """The least distances at which every row follows on from one above it."""
    breaks, half = steps.breaks(), len(steps.state) // 2
    sizes = np.arange(2, min(len(breaks) // 2, LARGEST_FLEET) + 1)
    for row in breaks[breaks < half][:PROBES]:
        sizes = sizes[steps.state[row + sizes] == steps.next_state[row]]
    return [size for size in sizes[:MOST_SIZES_TRIED].tolist() if not len(steps.breaks(size))]


def _starts_if_chained(steps: Steps, machine: Ints, rows: Ints, breaks: int) -> Ints | None:
    """The rows that begin an episode, if in this order each machine's rows follow on."""
    state, next_state, ends = steps.taken(rows)
    goes_on = (np.diff(machine[rows]) == 0) & ~ends[:-1]
    is_told = goes_on & (next_state[:-1] >= 0)
    is_gap = is_told & (state[1:] != next_state[:-1])
    # Rows that stay in their state would follow on even if they were grouped by that state.
    changes = (is_told & (state[:-1] != next_state[:-1])).sum()
    if changes >= FEWEST_CHANGES and is_gap.sum() <= MOST_GAPS * min(changes, breaks):
        return np.compress(np.append(True, ~goes_on), rows)
    return None
