"""Stand-ins for the system's randomness and the time of day, on which no model can depend."""

import datetime
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.chance.real_numbers import RandomReal
from tabgym.derivation.users_line import users_line
from tabgym.errors import NoModelError


class _TimeOfDay(Opaque):
    """A time that may be recorded and reported, but that nothing may depend on."""

    __array_ufunc__ = None

    def _same(self, *_: Any) -> "_TimeOfDay":
        return self

    def _refuse(self, *_: Any) -> NoReturn:
        raise NoModelError(f"what happens depends on the time of day, at {users_line()}")

    def __format__(self, _: str) -> str:
        return "0"

    def __getattr__(self, name: str) -> "_TimeOfDay":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _same
    __truediv__ = __rtruediv__ = __floordiv__ = __mod__ = __round__ = __call__ = _same
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __bool__ = __int__ = __float__ = _refuse


def is_symbolic(value: Any) -> bool:
    """Whether a value stands for a real number that is not known: a draw or the time of day."""
    return type(value) in (RandomReal, _TimeOfDay)


class Calendar(Opaque):
    """Takes the place of the `datetime` module or one of its classes, whose clocks are in C."""

    def __init__(self, real: Any, applies: Callable[[], bool]) -> None:
        self.real, self._applies = real, applies

    def __getattr__(self, name: str) -> Any:
        if name in ("now", "utcnow", "today") and self._applies():
            return lambda *_, **__: _TimeOfDay()
        found = getattr(self.real, name)
        return Calendar(found, self._applies) if id(found) in CALENDARS else found

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.real(*arguments, **options)

    def __instancecheck__(self, thing: Any) -> bool:
        return isinstance(thing, self.real)

    def __deepcopy__(self, _: Any) -> "Calendar":
        return self


CALENDARS = {id(datetime), id(datetime.datetime), id(datetime.date)}


def _refuse_entropy(*_: Any) -> NoReturn:
    raise NoModelError(
        f"the system's randomness cannot be followed, at {users_line()}; "
        "draw from self.np_random instead"
    )


def system_inputs() -> dict[int, Callable[..., Any]]:
    """The stand-in for each such function, by its id."""
    clocks = time.time, time.time_ns, time.perf_counter, time.perf_counter_ns, time.monotonic
    return {id(os.urandom): _refuse_entropy} | dict.fromkeys(map(id, clocks), _TimeOfDay)


@contextmanager
def no_unseeded_random(applies: Callable[[], bool]) -> Iterator[None]:
    """Refuse `random.Random()`, which gets the system's randomness without calling `os.urandom`."""
    cls: Any = random.Random
    original = cls.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and applies():
            _refuse_entropy()
        original(self, a, version)

    cls.seed = seed
    try:
        yield
    finally:
        cls.seed = original
