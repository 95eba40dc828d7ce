"""Run a translation on the objects that it was read from, or on others like them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tabgym.compiler import machine_code
from tabgym.compiler.binding import Binding
from tabgym.compiler.call import Call
from tabgym.compiler.translation.translator import Translation
from tabgym.errors import CompilerFault


class Executable:
    """A translation, and its machine code once that is needed."""

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self._function: Callable[..., int] | None = None

    def load(self) -> Callable[..., int]:
        """The machine code, which is compiled or read from the cache at the first call."""
        if self._function is None:
            source, symbols = self.translation.source, self.translation.symbols
            try:
                self._function = machine_code.load(source, symbols)
            except Exception as error:  # Python can still run it.
                raise CompilerFault.of(error) from error
        return self._function

    @contextmanager
    def bound(self, values: list[Any]) -> Iterator[Call]:
        """Give a call of the code on these values of its inputs. See `Program.bound`."""
        call = Call(self.translation, self.load(), Binding(self.translation.inputs, values))
        try:
            yield call
        finally:
            call.write_back()
