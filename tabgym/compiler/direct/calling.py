"""Decide when a function that is called on every step goes over to machine code."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from tabgym.compiler import Program
from tabgym.compiler.availability import can_compile, warn_once
from tabgym.compiler.time_in_python import TimeInPython
from tabgym.errors import CompilerFault, NotCompilableError
from tabgym.support.interrupts import catching_interrupts

# After a call has fallen to Python, so much time there goes by before the objects are read anew.
RETRY_SECONDS = 0.02
# However often a rule is changed, compiling it takes at most this share of its time in Python.
COMPILING_SHARE = 1.0

_may_compile = ContextVar("may_compile", default=True)


@contextmanager
def not_compiling() -> Iterator[None]:
    """Have direct calls make no new machine code meanwhile."""
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


class _Common:
    """What the direct calls of one function share, among the objects of one class.

    Attributes:
        attempt: The machine code last made, which each of them tries.
        spent: Their time in Python since compiling was last considered.
        patience: How much of that must go by before it is considered again.
    """

    def __init__(self) -> None:
        self.attempt: Callable[..., Any] | None = None
        self.spent, self.patience = 0.0, RETRY_SECONDS


@lru_cache(128)
def _common(function: Callable[..., Any], cls: type) -> _Common:
    return _Common()


class Direct:
    """A function of an object and some numbers or arrays, which returns a count or nothing.

    It runs in Python until the class's functions have taken as long there as compiling would. The
    machine code keeps nothing between calls: it reads the objects as they are, and declines
    whatever it was not made for. A step that it cannot finish is undone and declined too.

    Args:
        function: What Python calls.
        cls: The class of its first argument.
        compiled: What to compile, if it must do more than `function`, as by checking arguments.

    Attributes:
        attempt: The machine code, while there is any. It gives the count, or 0 for nothing. Or it
            changes nothing and gives None for this step, or NotImplemented for these objects.
    """

    __slots__ = ("_cls", "_common", "_compiled", "_function", "_tried", "attempt")

    # Derivation puts a stand-in in the place of each clock that a module names.
    _clock = staticmethod(time.perf_counter)

    def __init__(
        self, function: Callable[..., Any], cls: type, compiled: Callable[..., Any] | None = None
    ) -> None:
        self._function, self._cls, self._compiled = function, cls, compiled or function
        self._common = _common(function, cls)
        self.attempt = self._tried = self._common.attempt

    def run(self, *arguments: Any) -> Any:
        """Call the function, in machine code if that will have it."""
        common = self._common
        if self.attempt:
            if type(result := self.attempt(*arguments)) is int:
                return result
            if result is NotImplemented:
                self.attempt = None
        elif self._tried is not common.attempt:
            self.attempt = self._tried = common.attempt
        began = self._clock()
        result = self._function(*arguments)
        common.spent += self._clock() - began
        if common.spent >= common.patience and _may_compile.get():
            self._reconsider(arguments)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return Direct, (self._function, self._cls, self._compiled)

    def _reconsider(self, arguments: tuple[Any, ...]) -> None:
        common, spent, began = self._common, TimeInPython(self._cls), self._clock()
        spent.add(common.spent)
        common.spent = 0.0
        if spent.should_compile() and can_compile():
            with catching_interrupts() as interrupts:
                self._make(arguments)
                interrupts.release()
            common.patience = max(RETRY_SECONDS, (self._clock() - began) / COMPILING_SHARE)

    def _make(self, arguments: tuple[Any, ...]) -> None:
        from tabgym.compiler.direct.recipe import built_in_function

        try:
            program = Program(self._compiled, *arguments, undoing=True, traceable=True)
            self.attempt = built_in_function(program.executable, program.values)
        except CompilerFault as fault:
            warn_once(str(fault))
        except NotCompilableError:
            pass
        else:
            self._common.attempt = self._tried = self.attempt
