"""Number the observations of a huge space in the order that they occur."""

import hashlib
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from tabgym.spaces.description import bounds, children, is_text, leaves
from tabgym.spaces.index import (
    MAX_PAIRS,
    DiscreteIndex,
    Index,
    checked_array,
    components,
    has_at_most,
    index_of,
    outside,
)
from tabgym.support import checks
from tabgym.support.aliases import Array, Space
from tabgym.support.messages import Keyword, Message

DEFAULT_MAX_STATES = 1_000_000
KEY_BYTES = 16


def state_index(space: Space, n_actions: int, max_states: int | None) -> Index:
    """Return the index for an agent's observations, refusing a table past the limit.

    It grows if `max_states` is given, or if images or text make the space too large to list:
    the declared size of those says nothing of how many occur.
    """
    most_states, parts = MAX_PAIRS // n_actions, leaves(space, "observation")
    if max_states is not None:
        return GrowingIndex(space, checks.integer("max_states", max_states, 1, most_states))
    if has_at_most(space, most_states):
        return index_of(space)
    if any(is_text(leaf) or _is_image(leaf) for leaf in parts):
        return GrowingIndex(space, min(DEFAULT_MAX_STATES, most_states))
    raise ValueError(
        Message(
            f"the table would be too large: the limit is {MAX_PAIRS:,} state-action pairs; if "
            "few observations occur, give ",
            Keyword("max_states", of="agent"),
            " to any but a linear agent, for a table that grows as they do",
        )
    )


def _is_image(leaf: Space) -> bool:
    return isinstance(leaf, spaces.Box) and len(leaf.shape) > 1


class GrowingIndex(Index):
    """Gives each new observation the next index, up to `limit`.

    Only a 128-bit hash of an observation is kept, so a large image costs no more than a small one.
    """

    def __init__(self, space: Space, limit: int) -> None:
        leaves(space)  # This refuses a space that is not discrete.
        self.space, self.limit, self._spell = space, limit, _speller(space)
        self.seen: dict[bytes, int] = {}
        self.size = 0

    def encode(self, element: Any) -> int:
        """Return the index of `element`, giving it the next one if it is new."""
        key = self.key(element)
        if key not in self.seen:
            if self.size == self.limit:
                raise ValueError(
                    f"more than max_states={self.limit:,} different observations occurred: raise "
                    "max_states, or remove counters and noise from the observation"
                )
            self.seen[key] = self.size
            self.size += 1
        return self.seen[key]

    def find(self, element: Any) -> int:
        """Return the index of `element` without adding it: `size` if it is new."""
        return self.seen.get(self.key(element), self.size)

    def decode(self, index: int) -> Any:
        """Raise TypeError, as the observations themselves are not kept."""
        raise TypeError("a growing table keeps only a hash of each observation")

    def key(self, element: Any) -> bytes:
        """Return the hash that stands for `element` in `seen`."""
        return hashlib.blake2b(self._spell(element), digest_size=KEY_BYTES).digest()


def _speller(space: Space) -> Callable[[Any], bytes]:
    """A function that checks an element of a space, and gives the bytes that stand for it."""
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        return partial(_spell_parts, space, list(map(_speller, children(space))))
    if isinstance(space, spaces.Discrete):
        return partial(_spell_number, DiscreteIndex(space))
    if is_text(space):
        return partial(_spell_text, space)
    low, high = bounds(space)
    widest = np.iinfo(space.dtype) if np.dtype(space.dtype).kind in "iu" else None
    is_full = widest and (low == widest.min).all() and (high == widest.max).all()
    return partial(_spell_array, space, low, high, space.dtype if is_full else None)


def _spell_parts(space: Any, spellers: list[Callable[[Any], bytes]], element: Any) -> bytes:
    return b"".join(map(operator.call, spellers, components(element, space)))


def _spell_number(index: DiscreteIndex, element: Any) -> bytes:
    return index.encode(element).to_bytes(8, "little")


def _spell_text(space: Space, element: Any) -> bytes:
    if not isinstance(element, str):
        raise outside(element, space)
    return len(element).to_bytes(8, "little") + element.encode()


def _spell_array(space: Space, low: Array, high: Array, safe: Any, element: Any) -> bytes:
    """An array of the `safe` dtype cannot be out of bounds, as an image of bytes cannot."""
    if type(element) is np.ndarray and element.dtype is safe and element.shape == low.shape:
        return element.tobytes()
    return checked_array(element, space, low, high).astype(space.dtype).tobytes()
