"""Random streams derived from one seed, and draws that both engines make alike."""

import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from types import FrameType
from typing import Any

import numpy as np

from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.unchecked import unchecked

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# The generators behind the functions of `random` and of `np.random`.
GLOBAL_GENERATORS: tuple[Any, ...] = (random.random.__self__, np.random.random.__self__)  # type: ignore[attr-defined]


class Purpose(IntEnum):
    """What a stream is for. Saved agents depend on these numbers."""

    ACTING = 1
    GREEDY = 2
    PLANNING = 3
    INITIAL_VALUES = 9
    PROBLEM = 8


def checked_seed(seed: int | None) -> int | None:
    """Return a seed as the Python int that Gymnasium insists on."""
    return None if seed is None else checks.integer("seed", seed, 0, 2**128)


def spawn_key(purpose: Purpose) -> tuple[int, ...]:
    """Two words, so that no child spawned from the environment's generator has this key."""
    return 0x7AB, int(purpose)


def stream(seed: int | None, purpose: Purpose) -> np.random.Generator:
    """Return a generator independent of other purposes and of `env.reset(seed=seed)`."""
    sequence = np.random.SeedSequence(checked_seed(seed), spawn_key=spawn_key(purpose))
    return np.random.Generator(np.random.PCG64(sequence))


@unchecked
def below(rng: np.random.Generator, n: int) -> int:
    """Draw uniformly from range(n), several times faster in Python than `rng.integers`."""
    return int(rng.random() * n)


@unchecked
def pick(running_sum: Floats, first: int, last: int, uniform: float) -> int:
    """Return the first index in [first, last] whose running sum exceeds `uniform`."""
    while last - first > 4:
        middle = (first + last) >> 1
        if running_sum[middle] > uniform:
            last = middle
        else:
            first = middle + 1
    # Counting has no branch for the processor to mispredict.
    chosen = first
    for index in range(first, last):
        chosen += 1 if running_sum[index] <= uniform else 0
    return chosen


def state_of(generator: Any) -> bytes:
    """The state of any of Python's or NumPy's generators."""
    if hasattr(generator, "getstate"):
        return pickle.dumps(generator.getstate())
    if hasattr(generator, "get_state"):
        return pickle.dumps(generator.get_state(legacy=False))
    return pickle.dumps(getattr(generator, "bit_generator", generator).state)


def set_state(generator: Any, saved: bytes) -> None:
    """Put a generator back in a state that `state_of` gave."""
    state = pickle.loads(saved)
    if restore := getattr(generator, "setstate", None) or getattr(generator, "set_state", None):
        restore(state)
    else:
        getattr(generator, "bit_generator", generator).state = state


def takes_entropy(call: Callable[[], object]) -> bool:
    """Whether a call asks the system for chance, as making a generator without a seed does."""
    heard = set[bool]()

    def hear(frame: FrameType, event: str, function: Any) -> None:
        is_seeding = frame.f_code is random.Random.seed.__code__ and event == "call"
        heard.add(frame.f_locals["a"] is None if is_seeding else function is os.urandom)

    if sys.getprofile():  # A profiler has the place, and could not be put back.
        return False
    sys.setprofile(hear)
    try:
        call()
    finally:
        sys.setprofile(None)
    return True in heard


@contextmanager
def undoing_draws(*generators: Any) -> Iterator[list[Any]]:
    """Put back these generators and the global ones on exit, and then list those that had moved."""
    kept = [x for x in (*generators, *GLOBAL_GENERATORS) if not isinstance(x, random.SystemRandom)]
    before, moved = list(map(state_of, kept)), list[Any]()
    try:
        yield moved
    finally:
        for generator, state in zip(kept, before, strict=True):
            if state_of(generator) != state:
                moved.append(generator)
                set_state(generator, state)
