"""Lay a program's inputs out for machine code, and bring back or undo what it changes.

A number takes two words: its value, and flags for its type. An array takes its address and shape,
and a generator its address, so compiled code works on their own memory.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tabgym.compiler.codegen.conversions import EXACT
from tabgym.compiler.codegen.numpy_routines import generator_address
from tabgym.compiler.inputs import KINDS, Inputs
from tabgym.errors import NotCompilableError

NUMPY, WHOLE, BOOLEAN = 1, 2, 4
FLAGS = {float: 0, int: WHOLE, bool: WHOLE | BOOLEAN}
FLAGS |= {cls: FLAGS[kind] | NUMPY for cls, kind in KINDS.items() if cls is not kind}
_TYPES = {flags: cls for cls, flags in FLAGS.items()}


class Binding:
    """The block of words for one set of values of a program's inputs."""

    def __init__(self, inputs: Inputs, values: list[Any]) -> None:
        self._inputs, self._values = inputs, values
        self.block = (ctypes.c_int64 * inputs.n_words)()
        self._floats = (ctypes.c_double * inputs.n_words).from_buffer(self.block)
        self._copies: list[tuple[Any, Any]] = []
        self._states: list[tuple[Any, Any]] = []
        for source, word in inputs.words.items():
            value = values[source]
            if type(value) is np.ndarray:
                self.block[word : word + 1 + value.ndim] = [value.ctypes.data, *value.shape]
            elif type(value) is np.random.Generator:
                self.block[word] = generator_address(value)
            else:
                self.set_number(source, value)
        self._assigned: list[tuple[Any, str, Any, int]] = []
        for source in inputs.assigned:
            found = inputs.sources[source]
            held = self._floats if self._holds_floats(source) else self.block
            self._assigned.append((values[found.owner], found.key, held, inputs.words[source]))

    def set_number(self, source: int, value: Any) -> None:
        """Write a number and its type into the block."""
        word, flags = self._inputs.words[source], FLAGS[type(value)]
        self.block[word + 1] = flags
        if not self._holds_floats(source):
            self.block[word] = int(value)
        elif flags & WHOLE and abs(int(value)) > EXACT:
            name = self._inputs.sources[source].key
            raise NotCompilableError(f"{name} is a float at times, and now an integer beyond 2**53")
        else:
            self._floats[word] = float(value)

    def largest_array(self) -> int:
        """The number of elements in the largest array among the inputs."""
        return max((x.size for x in self._values if type(x) is np.ndarray), default=0)

    def write_back(self) -> None:
        """Give the objects the numbers that compiled code assigned."""
        block = self.block
        for owner, name, held, word in self._assigned:
            setattr(owner, name, _TYPES[block[word + 1]](held[word]))

    def remember(self, written: Sequence[int]) -> None:
        """Keep what `undo` needs: copies of these arrays, and the generators' states."""
        self._copies = [(self._values[source], self._values[source].copy()) for source in written]
        self._states = [(x.bit_generator, x.bit_generator.state) for x in self.generators()]

    def generators(self) -> list[np.random.Generator]:
        """Each generator among the inputs, once."""
        return list({id(x): x for x in self._values if type(x) is np.random.Generator}.values())

    def rewinder(self, written: Sequence[int], outputs: Sequence[Any]) -> Callable[[], None]:
        """Return a function that puts the block and the written arrays, but no outputs, back."""
        arrays = [np.asarray(self.block), *(self._values[n] for n in written)]
        copies = [(array, array.copy()) for array in arrays if id(array) not in map(id, outputs)]

        def rewind() -> None:
            for array, copy in copies:
                array[...] = copy

        return rewind

    def undo(self) -> None:
        """Put everything back as it was at `remember`."""
        for source in self._inputs.assigned:
            found = self._inputs.sources[source]
            setattr(self._values[found.owner], found.key, self._values[source])
        for array, copy in self._copies:
            array[...] = copy
        for bits, state in self._states:
            bits.state = state

    def _holds_floats(self, source: int) -> bool:
        return float in self._inputs.sources[source].accepted
