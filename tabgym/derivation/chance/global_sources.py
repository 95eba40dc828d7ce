"""Send the worker's calls of `np.random.*`, `random.*` and the clocks to stand-ins, for good."""

import datetime
import os
import random
import sys
import time
from collections.abc import Callable
from types import BuiltinMethodType, MethodType
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.chance.real_numbers import RandomReal
from tabgym.derivation.users_line import users_line
from tabgym.errors import NoModelError

_METHODS = (MethodType, BuiltinMethodType, type(np.random.rand))
_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time")
# These read the clock if they are given no more than so many arguments.
_CALENDARS = {"asctime": 0, "ctime": 0, "gmtime": 0, "localtime": 0, "strftime": 1}


class Exploring:
    """Tells the diversions where to send their calls.

    Attributes:
        stand_ins: While the environment's own code is explored, the generators for `np.random`, for
            `random`, and for `np.random.default_rng()`. At other times all calls are real.
    """

    stand_ins: tuple[Any, Any, Any] | None = None


class _Diversion(Opaque):
    """Takes the place of a function."""

    def __init__(self, real: Any, stand_in: Callable[..., Any]) -> None:
        self._real, self._stand_in = real, stand_in
        self.__name__, self.__doc__ = real.__name__, real.__doc__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return (self._stand_in if Exploring.stand_ins else self._real)(*arguments, **options)

    def __deepcopy__(self, _: Any) -> "_Diversion":
        return self


class GlobalGenerator(Opaque):
    """Stands for the generator behind `np.random` (0) or `random` (1), as SciPy holds it."""

    def __init__(self, real: Any, number: int) -> None:
        self._real, self._number = real, number

    def __getattr__(self, name: str) -> Any:
        return getattr(
            Exploring.stand_ins[self._number] if Exploring.stand_ins else self._real, name
        )

    def __deepcopy__(self, _: Any) -> "GlobalGenerator":
        return self

    __class__ = property(lambda self: type(self._real))


class _TimeOfDay(Opaque):
    """A time that may be recorded and reported, but that nothing may depend on."""

    __array_ufunc__ = None

    def _same(self, *_: Any, **__: Any) -> "_TimeOfDay":
        return self

    def _refuse(self, *_: Any) -> NoReturn:
        raise NoModelError(f"what happens depends on the time of day, at {users_line()}")

    def __format__(self, _: str) -> str:
        return "0"

    def __getattr__(self, name: str) -> "_TimeOfDay":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __getitem__ = _same
    __truediv__ = __rtruediv__ = __floordiv__ = __mod__ = __round__ = __call__ = _same
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __bool__ = __int__ = __float__ = _refuse
    __iter__ = __index__ = _refuse


def is_symbolic(value: Any) -> bool:
    """Whether a value stands for a real number that is not known: a draw or the time of day."""
    return type(value) in (RandomReal, _TimeOfDay)


class Calendar(Opaque):
    """Takes the place of the `datetime` module or one of its classes, whose clocks are in C."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        if name in ("now", "utcnow", "today") and Exploring.stand_ins:
            return _TimeOfDay()
        return on_the_calendar(getattr(self._real, name))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._real(*arguments, **options)

    def __instancecheck__(self, thing: Any) -> bool:
        return isinstance(thing, self._real)

    def __deepcopy__(self, _: Any) -> "Calendar":
        return self


def on_the_calendar(thing: Any) -> Any:
    """What a global of the environment's should hold in place of this."""
    has_clock = thing is datetime or thing is datetime.datetime or thing is datetime.date
    return Calendar(thing) if has_clock else thing


def divert() -> None:
    """Replace the functions in their own modules, before any of an environment's code is loaded."""
    modules: Any = np.random, random
    legacy, python = (_diverted(module, number) for number, module in enumerate(modules))
    modules[0].seed = _Diversion(legacy._real.seed, _method(legacy, "seed"))
    modules[0].sample = modules[0].ranf = modules[0].random
    modules[0].mtrand._rand, modules[1]._inst = legacy, python
    # In a fork, SciPy may have taken the real one already.
    for law in getattr(sys.modules.get("scipy.stats"), "__dict__", {}).values():
        if getattr(law, "_random_state", None) is legacy._real:
            law._random_state = legacy
    make, seed = np.random.default_rng, random.Random.seed

    def default_rng(seed: Any = None) -> Any:
        return Exploring.stand_ins[2] if Exploring.stand_ins and seed is None else make(seed)

    def seed_by_number(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and Exploring.stand_ins:
            _refuse_entropy()
        seed(self, a, version)

    modules[0].default_rng, modules[1].Random.seed = _Diversion(make, default_rng), seed_by_number
    modules[1]._urandom = os.urandom = _Diversion(os.urandom, _refuse_entropy)
    for name in (*_CLOCKS, *(f"{name}_ns" for name in _CLOCKS)):
        setattr(time, name, _Diversion(getattr(time, name), _TimeOfDay))
    for name, count in _CALENDARS.items():
        setattr(time, name, _Diversion(getattr(time, name), _now_or(getattr(time, name), count)))


def _diverted(module: Any, number: int) -> GlobalGenerator:
    real = module.random.__self__
    generator = GlobalGenerator(real, number)
    for name, function in list(vars(module).items()):
        if type(function) in _METHODS and getattr(function, "__self__", None) is real:
            setattr(module, name, _Diversion(function, _method(generator, name)))
    return generator


def _method(generator: GlobalGenerator, name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(generator, name)(*arguments, **options)


def _now_or(real: Callable[..., Any], count: int) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        is_now = len(arguments) <= count or is_symbolic(arguments[-1])
        return _TimeOfDay() if is_now else real(*arguments)

    return call


def _refuse_entropy(*_: Any) -> NoReturn:
    raise NoModelError(
        f"the system's randomness cannot be followed, at {users_line()}; "
        "draw from self.np_random instead"
    )
