"""Copy a Compilable into a block of 8-byte words for compiled code, and back again.

A number takes one word. An array takes its address and shape, so its contents are shared.
A generator takes PCG64's state. A nested Compilable is laid out in place.
"""

import ctypes
import struct
from typing import Any, NamedTuple

import numpy as np

from tabgym.compiler.parts import Compilable
from tabgym.errors import NotCompilableError

GENERATOR_WORDS = 6
# Loops over so few are unrolled, which is worth a compilation for each count.
FEW = 8
_NUMBER_CODES = {bool: "?7x", np.bool_: "?7x", int: "q", np.int64: "q", float: "d", np.float64: "d"}
# Narrower types are left out: NumPy and Numba promote them differently.
_DTYPES = {np.dtype(name): name for name in ("bool", "int64", "uint32", "float64")}


class ArrayKind(NamedTuple):
    """`width` is the extent of the last axis if that is built into the code, or else 0."""

    dtype: str
    ndim: int
    writeable: bool
    width: int = 0


class Layout(NamedTuple):
    """Where an object's attributes lie: (name, word offset, kind) for each.

    A kind is a `struct` code, "generator", an ArrayKind, a Layout, or the int that a small `fixed`
    attribute has.
    """

    cls: type
    fields: tuple[tuple[str, int, Any], ...]


class Mirror:
    """The block for one object, holding its attributes that are among `names`.

    `claimed` collects the ids of the changing objects in all the blocks of one call.
    """

    def __init__(self, root: Compilable, names: set[str], claimed: set[int]) -> None:
        self._names = names
        self._codes: list[str] = []
        self._words: list[Any] = []
        self._numbers: list[tuple[dict[str, Any], str, int]] = []
        self._generators: list[tuple[np.random.BitGenerator, int]] = []
        self._claimed = claimed
        self.layout = self._add(root)
        self._format = "=" + "".join(self._codes)
        self._block = (ctypes.c_int64 * len(self._words))()
        struct.pack_into(self._format, self._block, 0, *self._words)
        self.address = ctypes.addressof(self._block)

    def write_back(self) -> None:
        """Copy the numbers and generator states that compiled code changed into the objects."""
        words = struct.unpack_from(self._format, self._block)
        for attributes, name, at in self._numbers:
            attributes[name] = words[at]
        for bits, at in self._generators:
            high, low, increment_high, increment_low, has_half, half = words[at : at + 6]
            bits.state = {
                "bit_generator": "PCG64",
                "state": {"state": high << 64 | low, "inc": increment_high << 64 | increment_low},
                "has_uint32": has_half,
                "uinteger": half,
            }

    def _add(self, part: Compilable) -> Layout:
        attributes, words, start = vars(part), self._words, len(self._words)
        fixed = {name: int(attributes[name]) for name in part.fixed if attributes[name] <= FEW}
        fields = []
        for name in sorted(self._names.intersection(attributes)):
            value, at = attributes[name], len(words)
            kind: Any = _NUMBER_CODES.get(type(value))
            if name in fixed:
                kind = fixed[name]
            elif kind:
                self._numbers.append((attributes, name, at))
                self._codes.append(kind)
                words.append(value)
            elif type(value) is np.ndarray and value.dtype in _DTYPES and value.flags.c_contiguous:
                width = (
                    value.shape[1] if value.ndim == 2 and value.shape[1] in fixed.values() else 0
                )
                kind = ArrayKind(_DTYPES[value.dtype], value.ndim, value.flags.writeable, width)
                self._codes.append(f"{1 + value.ndim}q")
                words += (value.ctypes.data, *value.shape)
            elif isinstance(value, Compilable):
                if type(value).__setattr__ is object.__setattr__:
                    self._claim(name, value)
                kind = self._add(value)
            elif isinstance(value, np.random.Generator):
                kind = "generator"
                self._add_generator(name, value.bit_generator)
            else:
                kind = f"a {type(value).__name__} that compiled code cannot hold"
            fields.append((name, at - start, kind))
        return Layout(type(part), tuple(fields))

    def _add_generator(self, name: str, bits: np.random.BitGenerator) -> None:
        if type(bits) is not np.random.PCG64:
            raise NotCompilableError(f"{name} is a {type(bits).__name__} generator, not PCG64")
        self._claim(name, bits)
        self._generators.append((bits, len(self._words)))
        self._codes.append(f"{GENERATOR_WORDS}Q")
        state = bits.state
        self._words += divmod(state["state"]["state"], 2**64)
        self._words += divmod(state["state"]["inc"], 2**64)
        self._words += (state["has_uint32"], state["uinteger"])

    def _claim(self, name: str, value: object) -> None:
        """Two copies of one changing object would drift apart."""
        if id(value) in self._claimed:
            raise NotCompilableError(f"{name} is the same object as another attribute")
        self._claimed.add(id(value))
