"""The states that NumPy's generators start from, worked out for many seeds at once.

Making a generator costs as much as hundreds of compiled steps, and nearly all of that is hashing
its seed. This follows the hash of `SeedSequence`, whose bits NumPy promises to keep.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tabgym.support.aliases import Array

# A longer seed is hashed in another way.
SEED_LIMIT = 2**128
_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_POOL_WORDS, _LOW_32, _LOW_128 = 4, 2**32 - 1, 2**128 - 1


def pcg64_states(seeds: Sequence[int], key: Sequence[int] = ()) -> Iterator[dict[str, Any]]:
    """Give `PCG64(SeedSequence(seed, spawn_key=key)).state` for each seed below `SEED_LIMIT`."""
    packed = b"".join([int(seed).to_bytes(16, "little") for seed in seeds])
    scramble = _scrambler(0x43B0D7E5, 0x931E8875)
    pool = [scramble(word) for word in np.frombuffer(packed, "<u4").reshape(-1, _POOL_WORDS).T]
    for source in range(_POOL_WORDS):
        for target in range(_POOL_WORDS):
            if source != target:
                pool[target] = _blend(pool[target], scramble(pool[source]))
    for number in key:
        pool = [_blend(word, scramble(np.array([number], np.uint32))) for word in pool]
    scramble = _scrambler(0x8B51F9DD, 0x58F38DED)
    words = np.stack([scramble(word) for word in pool + pool], axis=1).astype("<u4")
    for high, low, stream_high, stream_low in words.view("<u8").tolist():
        increment = (stream_high << 65 | stream_low << 1 | 1) & _LOW_128
        state = (((high << 64 | low) + increment) * _PCG_MULTIPLIER + increment) & _LOW_128
        yield {
            "bit_generator": "PCG64",
            "state": {"state": state, "inc": increment},
            "has_uint32": 0,
            "uinteger": 0,
        }


def _scrambler(salt: int, multiplier: int) -> Callable[[Array], Array]:
    """A hash of 32-bit words whose salt moves on with each call."""

    def scramble(words: Array) -> Array:
        nonlocal salt
        salted, salt = words ^ salt, salt * multiplier & _LOW_32
        return _folded(salted * salt)

    return scramble


def _blend(kept: Array, added: Array) -> Array:
    return _folded(kept * 0xCA01F9DD - added * 0x4973F715)


def _folded(words: Array) -> Array:
    return np.asarray(words ^ words >> 16)
