"""Build an environment so that the same seed always gives the same world."""

import random
import sys
import threading
from typing import Any

import numpy as np
from gymnasium import Env
from numpy.random import bit_generator

from tabgym.envs.factory import EnvFactory, makes_copies
from tabgym.support.rng import undoing_draws

_LOCK = threading.RLock()


def built_for(seed: int, make_env: EnvFactory) -> tuple[Env, bool]:
    """Return the environment, and whether building it drew random numbers.

    A constructor takes no seed, yet may draw a map. So while it runs, the global streams and the
    entropy behind NumPy's unseeded generators all follow from `seed`.
    """
    entropy, thread = random.Random(f"world {int(seed)}"), threading.get_ident()
    asked: list[int] = []

    def seeded_bits(count: int) -> int:
        # Copying a generator asks for entropy too, and then overwrites it.
        is_copying = sys._getframe(1).f_globals.get("__name__") == "numpy.random._pickle"
        if is_copying or threading.get_ident() != thread:
            return int(fresh_bits(count))
        asked.append(count)
        return entropy.getrandbits(count)

    with _LOCK, undoing_draws():
        source: Any = bit_generator
        fresh_bits = source.randbits
        try:
            # If the next draws are still these afterwards, the global streams were not used.
            _seed(seed)
            untouched = _draw()
            _seed(seed)
            source.randbits = seeded_bits
            env = make_env()
            return env, not makes_copies(make_env) and (bool(asked) or _draw() != untouched)
        finally:
            source.randbits = fresh_bits


def _seed(seed: int) -> None:
    random.seed(f"globals {int(seed)}")
    np.random.seed(random.getrandbits(32))  # noqa: NPY002


def _draw() -> tuple[float, float]:
    return random.random(), np.random.random()  # noqa: NPY002
