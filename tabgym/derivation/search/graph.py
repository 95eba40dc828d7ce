"""What a search finds: every situation that can arise, and what each action can lead to."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tabgym.derivation.chance.replay import Replay
from tabgym.support.aliases import Bools, Floats, Ints

Mask = tuple[bool, ...] | None
# The pair of the span that `reset` has.
START = -1


def allowed_by(mask: Mask, n_actions: int) -> Sequence[int]:
    """The actions that a mask allows, which are all of them if it allows none."""
    if mask is None or not any(mask):
        return range(n_actions)
    return [action for action, is_allowed in enumerate(mask) if is_allowed]


class Nodes(NamedTuple):
    """Each state, by number, with an observation and a mask that it is entered with."""

    state: Ints
    observation: Ints
    mask: list[Mask]


class Outcomes(NamedTuple):
    """Each way that a reset or a step can go."""

    probability: Floats
    node: Ints
    reward: Floats
    reward_sd: Floats
    terminated: Bools
    truncated: Bools


class Spans(NamedTuple):
    """The outcomes of each pair for a stretch of an episode, in order of pair and then of time.

    Attributes:
        pair: It is `state * n_actions + action`, but the first is `START`.
        until: The step before which the stretch ends.
        first, size: Where they are among the outcomes, and how many.
        root: Where the replay of their draws begins.
    """

    pair: Ints
    until: Ints
    first: Ints
    size: Ints
    root: Ints


@dataclass
class Graph:
    """The result of a search.

    Attributes:
        visited, steps: Each node in which an agent can act, and when. The step is 0 unless
            `is_timed`.
        is_timed: Whether a count of steps does more than truncate.
        period: If it does, the number of steps after which all repeats, or 0 if there is none.
            With a period, `visited` goes on past the time limit.
        time_limit: The count at which the environment truncates, if that is all that happens then.
        streams: The random generators that it draws from.
        replay: Repeats its draws on a real generator.
        shows_endings: Whether the last observations of ended episodes are kept, or are None. They
            are kept where the space can be listed, and so has a row for them anyway.
        why_no_replay: Why its draws cannot be repeated, if so.
    """

    n_actions: int
    obeys_masks: bool
    shows_endings: bool
    is_timed: bool
    observations: list[Any]
    nodes: Nodes
    outcomes: Outcomes
    spans: Spans
    visited: Ints
    steps: Ints
    period: int
    time_limit: int | None
    neglected: float
    streams: set[int]
    replay: Replay | None
    why_no_replay: str | None

    def masks(self, as_obeyed: bool = False) -> Bools:
        """Each node's mask, or the actions that were tried in it."""
        masks = np.ones((len(self.nodes.mask), self.n_actions), bool)
        if any(self.nodes.mask) and (self.obeys_masks or not as_obeyed):
            masks[:] = [mask or (True,) * self.n_actions for mask in self.nodes.mask]
        return masks | (as_obeyed & ~masks.any(axis=1, keepdims=True))

    def spans_at(self, nodes: Ints, actions: Ints, steps: Ints) -> Ints:
        """The span of each action in its node, at its step of the episode."""
        stride, keys = self._span_keys
        wanted = (self.nodes.state[nodes] * self.n_actions + actions) * stride + steps
        return np.searchsorted(keys, wanted, side="right")

    @cached_property
    def _span_keys(self) -> tuple[int, Ints]:
        stride = int(self.steps.max()) + 2
        keys = self.spans.pair * stride + np.minimum(self.spans.until, stride - 1)
        # A pair that was tried again may have a span which ends no later than the one before.
        return stride, np.maximum.accumulate(keys)


def ranges(first: Ints, counts: Ints) -> Ints:
    """The ranges with these starts and lengths, one after another."""
    return np.asarray(np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts))


def numbered(key: Hashable, numbers: dict[Any, int], kept: list[Any], thing: Any) -> int:
    """The number of a key. If that is new, the thing is kept under it."""
    number = numbers.setdefault(key, len(kept))
    if number == len(kept):
        kept.append(thing)
    return number
