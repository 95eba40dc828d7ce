"""Where CPython and NumPy keep what a direct call reads. What may vary is found by looking."""

import ctypes
import operator

import numpy as np

from tabgym.compiler.codegen.numpy_routines import generator_address
from tabgym.errors import NotCompilableError

# The places, in bytes, that the binary interfaces of CPython and of NumPy 2 fix.
TYPE, VALUE = 8, 16
DATA, NDIM, SHAPE, DTYPE, FLAGS = 16, 24, 32, 56, 64
# The word of a dtype that has its kind, byte order and number. A pickled array has its own dtype.
KIND = 24
# The flags of an array that a translation depends on: contiguous, aligned and writeable.
USED_FLAGS = 0x501


def word_at(address: int) -> int:
    """The 64 bits at an address."""
    return ctypes.c_int64.from_address(address).value


def _words_of(thing: object, size: int) -> list[int]:
    return [word_at(id(thing) + place) for place in range(0, size, 8)]


def _place_in(thing: object, held: object) -> int:
    return 8 * _words_of(thing, type(thing).__basicsize__).index(id(held))


class Places:
    """The places that differ between versions.

    Raises:
        ValueError: If an object is not laid out as expected, as in a Python with no GIL.
    """

    def __init__(self) -> None:
        def sample(x: int = 1, *, y: int = 2) -> None: ...

        rng, table = np.random.default_rng(0), np.zeros(1)
        self.code, self.defaults, self.keyword_defaults = (
            _place_in(sample, held)
            for held in (sample.__code__, sample.__defaults__, sample.__kwdefaults__)
        )
        # A generator holds its bit generator, and then a copy of that one's bitgen_t.
        self.bits = _place_in(rng, rng.bit_generator)
        found = (
            _place_in(table, np.ndarray),
            _place_in(table, table.dtype),
            word_at(id(rng) + self.bits + 8),
        )
        if found != (TYPE, DTYPE, word_at(generator_address(rng))):
            raise ValueError("objects are laid out in an unknown way")

        class Sample: ...

        hasattr(Sample, "x")
        before = _words_of(Sample, type.__basicsize__)
        Sample.x = 1  # type: ignore[attr-defined]
        hasattr(Sample, "x")
        differs = list(map(operator.ne, before, _words_of(Sample, type.__basicsize__)))
        self._version = 8 * differs.index(True, 2)

    def version_of(self, cls: type) -> int:
        """The address of a number that Python changes whenever a class or its bases are edited."""
        hasattr(cls, "x")  # A class has none until something is looked up in it.
        if not word_at(id(cls) + self._version) & 0xFFFFFFFF:
            raise NotCompilableError(f"{cls.__name__} is edited too often")
        return id(cls) + self._version
