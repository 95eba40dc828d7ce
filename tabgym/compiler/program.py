"""Call a plain function in compiled form, and decide when that is worth the wait."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from tabgym.compiler.mirror import ArrayKind, Mirror
from tabgym.compiler.parts import Compilable
from tabgym.compiler.survey import Survey

T = TypeVar("T")
_NUMBER_NAMES = {bool: "bool", int: "int64", float: "float64", np.float64: "float64"}

_machine_code: dict[Hashable, Callable[..., Any]] = {}


class Rent:
    """Interpret a job until it has cost about what loading the compiler would, then compile."""

    PATIENCE_SECONDS = 1.0
    _spent: ClassVar[defaultdict[Hashable, float]] = defaultdict(float)

    def __init__(self, *key: object) -> None:
        self._key = key

    def pay(self, seconds: float) -> None:
        self._spent[self._key] += seconds

    def should_compile(self, seconds_ahead: float = 0.0) -> bool:
        return self._spent[self._key] + seconds_ahead >= self.PATIENCE_SECONDS


class Program:
    """A function, compiled for arguments of the same classes as `examples`.

    Args:
        function: Plain Python. Functions and methods that it calls are compiled with it.
        examples: Compilable objects, arrays and numbers.
        checked: Check array bounds even if all the code is tabgym's.
    """

    def __init__(self, function: Any, examples: Sequence[Any], checked: bool = False) -> None:
        self._function = function
        parts = [part for x in examples if isinstance(x, Compilable) for part in x.parts()]
        self._classes = tuple(sorted({type(part) for part in parts}, key=repr))
        self._survey = Survey(function, self._classes)
        self._checked = checked or self._survey.has_user_code

    def prepare(self, *arguments: Any) -> Callable[[], Any]:
        """Return a job that compiles for these arguments and no longer looks at them."""
        kinds = tuple(_kind(argument) for argument in self._mirrored(arguments))
        return partial(self._load, kinds)

    @contextmanager
    def bound(self, *arguments: Any) -> Iterator[Callable[..., Any]]:
        """Give a call of the function on `arguments`, whose attributes are updated on exit.

        Numbers passed to the call replace as many of the last arguments.
        """
        mirrored = self._mirrored(arguments)
        code = self._load(tuple(map(_kind, mirrored)))
        values = [x.address if isinstance(x, Mirror) else x for x in mirrored]
        try:
            yield lambda *last: code(*values[: len(values) - len(last)], *last)
        finally:
            for argument in mirrored:
                if isinstance(argument, Mirror):
                    argument.write_back()

    def _mirrored(self, arguments: Sequence[Any]) -> list[Any]:
        names, claimed = self._survey.names, set[int]()
        return [Mirror(x, names, claimed) if isinstance(x, Compilable) else x for x in arguments]

    def _load(self, kinds: tuple[Any, ...]) -> Callable[..., Any]:
        key = (self._survey.digest, self._checked, kinds)
        if key not in _machine_code:
            from tabgym.compiler.backend import compile_function

            _machine_code[key] = compile_function(self._function, *key)
        return _machine_code[key]


_kernels: dict[Callable[..., Any], Program] = {}


def run_kernel(function: Callable[..., T], *arguments: Any, work: int) -> T:
    """Call one of tabgym's loops of about `work` iterations, compiled once that pays."""
    rent = Rent(function)
    if function not in _kernels and not rent.should_compile(work * 1e-6):
        began = time.perf_counter()
        result = function(*arguments)
        rent.pay(time.perf_counter() - began)
        return result
    if function not in _kernels:
        _kernels[function] = Program(function, arguments)
    with _kernels[function].bound(*arguments) as call:
        return cast(T, call())


def _kind(argument: Any) -> Any:
    if isinstance(argument, Mirror):
        return argument.layout
    if isinstance(argument, np.ndarray):
        if not argument.flags.c_contiguous:
            raise ValueError("compiled code needs contiguous arrays")
        return ArrayKind(argument.dtype.name, argument.ndim, argument.flags.writeable)
    return _NUMBER_NAMES[type(argument)]
