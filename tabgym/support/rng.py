"""Random streams derived from one seed, and draws that both engines make alike."""

from enum import IntEnum

import numpy as np

from tabgym.support import checks
from tabgym.support.arrays import Floats
from tabgym.support.marks import unchecked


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
