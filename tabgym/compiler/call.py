"""Machine code that is bound to its inputs."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tabgym.support.aliases import Array

if TYPE_CHECKING:
    from tabgym.compiler.binding import Binding
    from tabgym.compiler.translation.translator import Translation

# Working memory is a fixed number of words, plus room for a few copies of the largest array. It
# costs nothing until it is written to.
SCRATCH_WORDS, SCRATCH_COPIES = 2**23, 8


class Call:
    """Machine code with its arguments, as `Program.bound` gives it. It may be called many times."""

    def __init__(
        self, translation: "Translation", function: Callable[..., int], binding: "Binding"
    ) -> None:
        self._translation, self._function, self._binding = translation, function, binding
        self.is_checked = translation.checked
        arguments = [n for n, x in translation.inputs.sources.items() if x.owner == 0]
        self._arguments_last_first = arguments[::-1]
        self._start = self._end = 0
        if translation.uses_scratch:
            self._scratch = np.empty(SCRATCH_WORDS + SCRATCH_COPIES * binding.largest_array())
            self._start = self._scratch.ctypes.data
            self._end = self._start + self._scratch.nbytes
        if translation.checked:
            binding.remember(translation.written)

    def __call__(self, *last: int) -> int:
        """Run the code, with these numbers in place of as many of the last arguments."""
        binding = self._binding
        for source, number in zip(self._arguments_last_first, last[::-1], strict=False):
            binding.set_number(source, number)
        result = self._function(binding.block, self._start, self._end)
        if result >= 0:
            return result
        place, error = self._translation.stops[-1 - result]
        if self.is_checked:
            raise Stopped(place, binding.undo)
        raise error() if error else RuntimeError(f"unchecked code went wrong at {place}")

    def write_back(self) -> None:
        """Bring the arguments' attributes up to date."""
        self._binding.write_back()

    def generators(self) -> list[np.random.Generator]:
        """The generators that the code draws from."""
        return self._binding.generators()

    def rewinder(self, *outputs: Array) -> Callable[[], None]:
        """Return a function that takes the code's numbers and arrays back to how they are now.

        It leaves out `outputs`, whose old contents do not matter.
        """
        return self._binding.rewinder(self._translation.written, outputs)


class Stopped(Exception):
    """Compiled code reached something that only Python can do rightly, such as raising.

    The objects are left in mid-step, which shows how far it got. `undo` must then be called, to
    put them back as they were when they were bound.
    """

    def __init__(self, place: str, undo: Callable[[], None]) -> None:
        super().__init__(place)
        self.place, self.undo = place, undo
