"""NumPy's PCG64 generator in compiled code, on the six words that `Mirror` gives it.

Numba's own Generator support draws through a function pointer, which cannot be inlined.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tabgym.compiler.memory import load, store

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_WORD, _WIDE = ir.IntType(64), ir.IntType(128)


@intrinsic
def _next_word(_: Any, generator: Any) -> Any:
    def codegen(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        slots = [b.gep(arguments[0], [_WORD(i)]) for i in range(4)]
        words = [load(context, b, types.uint64, slot, "PCG64") for slot in slots]
        wide = [b.zext(word, _WIDE) for word in words]
        state, increment = (b.or_(b.shl(wide[i], _WIDE(64)), wide[i + 1]) for i in (0, 2))
        state = b.add(b.mul(state, _WIDE(_MULTIPLIER)), increment)
        high, low = b.trunc(b.lshr(state, _WIDE(64)), _WORD), b.trunc(state, _WORD)
        store(context, b, types.uint64, high, slots[0], "PCG64")
        store(context, b, types.uint64, low, slots[1], "PCG64")
        mixed, turn = b.xor(high, low), b.lshr(high, _WORD(58))
        return b.or_(b.lshr(mixed, turn), b.shl(mixed, b.and_(b.neg(turn), _WORD(63))))

    return types.uint64(generator), codegen


class Generator:
    """The methods of `numpy.random.Generator` that compiled code may call."""

    FIELDS = (("has_half", 4, "q"), ("half", 5, "q"))
    has_half: int
    half: int

    def random(self) -> Any:
        return np.int64(_next_word(self) >> np.uint64(11)) * 1.1102230246251565e-16  # 2**-53

    def integers(self, n: int) -> Any:
        """Lemire's method on 32-bit halves of the stream, as NumPy does it for small bounds."""
        if n < 1 or n >= 0x80000000:
            raise ValueError("compiled code supports rng.integers(n) for 1 <= n < 2**31")
        if n == 1:
            return 0
        product = self.next_half() * n
        if (product & 0xFFFFFFFF) < n:
            while (product & 0xFFFFFFFF) < (0x100000000 - n) % n:
                product = self.next_half() * n
        return product >> 32

    def next_half(self) -> Any:
        if self.has_half:
            self.has_half = 0
            return self.half
        word = _next_word(self)
        self.has_half, self.half = 1, int(np.int64(word >> np.uint64(32)))
        return np.int64(word) & 0xFFFFFFFF
