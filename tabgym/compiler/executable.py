"""Run a translation on the objects that it was read from, or on others like them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tabgym.compiler import machine_code
from tabgym.compiler.binding import Binding
from tabgym.compiler.stopping import Stopped
from tabgym.compiler.translation.translator import Translation

# Working memory, in words: so much, and room for so many copies of the largest array. It costs
# nothing until it is written to.
SCRATCH_WORDS, SCRATCH_COPIES = 2**23, 8


class Executable:
    """A translation, and its machine code once that is needed."""

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self._arguments = [n for n, x in translation.inputs.sources.items() if x.owner == 0]
        self._function: Callable[..., int] | None = None

    def load(self) -> Callable[..., int]:
        if self._function is None:
            self._function = machine_code.load(self.translation.source, self.translation.symbols)
        return self._function

    @contextmanager
    def bound(self, values: list[Any]) -> Iterator[Callable[..., int]]:
        """Give a call of the code on these values of its inputs. See `Program.bound`."""
        translation, function = self.translation, self.load()
        binding, start, end = Binding(translation.inputs, values), 0, 0
        if translation.uses_scratch:
            scratch = np.empty(SCRATCH_WORDS + SCRATCH_COPIES * binding.largest_array())
            start, end = scratch.ctypes.data, scratch.ctypes.data + scratch.nbytes
        if translation.checked:
            binding.remember(translation.written)

        def call(*last: int) -> int:
            for source, number in zip(self._arguments[::-1], last[::-1], strict=False):
                binding.set_number(source, number)
            result = function(binding.block, start, end)
            if result >= 0:
                return result
            place, error = translation.stops[-1 - result]
            if translation.checked:
                raise Stopped(place, binding.undo)
            raise error() if error else RuntimeError(f"unchecked code went wrong at {place}")

        try:
            yield call
        finally:
            binding.write_back()
