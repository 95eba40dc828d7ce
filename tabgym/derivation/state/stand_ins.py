"""Values that report how an environment uses them, which tells state from bookkeeping."""

import math
import operator
from collections.abc import Callable
from types import GeneratorType
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.state.namespaces import Field

FOREVER = 2**62
UNREAD_TEXT = "<a value that was taken for bookkeeping>"


class Matters(BaseException):
    """A field that was taken for less turns out to be state. Environments do not catch this."""

    def __init__(self, field: Field) -> None:
        self.field = field


class Unread:
    """Stands for a running total or a history, which may be added to but never looked at.

    Whatever is computed from it is itself, so it shows up wherever its value would have.

    Args:
        field: The field that it stands for.
        noticed: The list to which it adds that field when it is looked at.
        may_look: Tells whether the code now running can affect nothing. It is told whether that
            code may be just adding to a record.
    """

    # Its own names are private, so that they hide no attribute of what it stands for.
    __slots__ = ("_field", "_is_sharing", "_may_look", "_noticed")

    def __init__(self, field: Field, noticed: list[Field], may_look: Callable[..., bool]) -> None:
        self._field, self._noticed, self._may_look = field, noticed, may_look
        self._is_sharing = False

    def _look(self, *_: Any, **__: Any) -> "Unread":
        return self if self._may_look() else self._matters()

    def _matters(self, *_: Any, **__: Any) -> NoReturn:
        # The note survives a bare `except:`.
        self._noticed.append(self._field)
        raise Matters(self._field)

    def _same(self, *_: Any, **__: Any) -> "Unread":
        return self

    def _add(self, *_: Any) -> "Unread":
        """Do what could raise an error with the real value, which a `try` would act on."""
        return self if self._may_look(True) else self._matters()

    def _item(self, *_: Any) -> "Unread":
        return self._matters() if self._is_sharing else self._add()

    def _ignore(self, *given: Any, **__: Any) -> None:
        for items in given:
            if type(items) is GeneratorType or type(items) is map:
                list(items)  # Making the items may do something.

    def __format__(self, _: str) -> str:
        self._look()
        return UNREAD_TEXT

    def __repr__(self) -> str:
        return format(self)

    def __getattr__(self, name: str) -> "Unread":
        self._matters() if self._is_sharing else self._look()
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __array_ufunc__(self, _: Any, method: str, *__: Any, **options: Any) -> "Unread":
        return self if method == "__call__" and not options else self._look()

    append = appendleft = extend = add = update = clear = fill = _ignore
    __getitem__, __setitem__ = _item, _add
    copy = tolist = sum = mean = __copy__ = __deepcopy__ = _same
    __neg__ = __pos__ = __abs__ = __round__ = _same
    __call__ = __delitem__ = __array_function__ = _look
    __class__, __reduce_ex__ = property(_matters), _matters


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
for _name in _ARITHMETIC:
    setattr(Unread, f"__{_name}__", Unread._same)
    setattr(Unread, f"__r{_name}__", Unread._same)
for _name in ("rtruediv", "rfloordiv", "rmod"):
    setattr(Unread, f"__{_name}__", Unread._add)
for _name in _COMPARISONS:
    setattr(Unread, f"__{_name}__", Unread._look)


def _looking(answer: Callable[[Unread], Any]) -> Callable[..., Any]:
    return lambda unread, *_, **__: answer(unread._look())


# Python demands real answers of these, and in a report any answer will do.
_ANSWERS = {"bool": True, "contains": True, "len": 1, "int": 1, "index": 0, "hash": 0, "float": 1.0}
for _name, _answer in _ANSWERS.items():
    setattr(Unread, f"__{_name}__", _looking(lambda _, answer=_answer: answer))  # type: ignore[misc]
Unread.__iter__ = _looking(lambda unread: iter([unread]))  # type: ignore[attr-defined]
Unread.__array__ = _looking(lambda _: np.ones(1))  # type: ignore[attr-defined]


class Time:
    """The number of steps so far, and how long all that was asked about it stays true.

    Args:
        is_passive: Tells whether the code now running can affect nothing.

    Attributes:
        period: The least common multiple of the numbers that a count has been taken modulo.
    """

    def __init__(self, is_passive: Callable[[], bool]) -> None:
        self.now, self.until, self.period, self.is_passive = 0, FOREVER, 1, is_passive


class Clock:
    """Stands for a count of steps, whose value is `start + slope * time.now`.

    Comparing it with a number leaves one run of `step` valid for a whole range of times.
    """

    __slots__ = ("slope", "start", "time")
    __array_priority__ = 1000

    def __init__(self, time: Time, start: int, slope: int) -> None:
        self.time, self.start, self.slope = time, start, slope

    def value(self) -> int:
        """Return the count, which makes the run valid for this time only."""
        time = self.time
        if time.until > time.now + 1 and not time.is_passive():
            time.until = time.now + 1
        return self.start + self.slope * time.now

    def __add__(self, other: Any) -> Any:
        if type(other) is int:
            return Clock(self.time, self.start + other, self.slope)
        return other if type(other) is Unread else self.value() + other

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -other if type(other) is int else self.value() - other

    def __rsub__(self, other: Any) -> Any:
        if type(other) is int:
            return Clock(self.time, other - self.start, -self.slope)
        return other - self.value()

    def __mod__(self, other: Any) -> Any:
        if type(other) is int and other and not self.time.is_passive():
            self.time.period = math.lcm(self.time.period, other)
        return self.value() % other

    def __bool__(self) -> bool:
        return bool(operator.ne(self, 0))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self.value(), dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.value(), name)

    def __deepcopy__(self, _: Any = None) -> "Clock":
        return self

    __copy__ = __deepcopy__
    __class__ = property(lambda self: int)


def _comparing(compare: Callable[[Any, Any], Any]) -> Callable[[Clock, Any], Any]:
    def method(clock: Clock, other: Any) -> Any:
        if type(other) is Unread:
            return NotImplemented
        if type(other) not in (int, float, np.int64):
            return compare(clock.value(), other)
        time, start, slope = clock.time, clock.start, clock.slope
        answer = compare(start + slope * time.now, other)
        if math.isfinite(other):
            crossing = int((other - start) // slope)
            for then in (crossing, crossing + 1):
                if time.now < then < time.until and compare(start + slope * then, other) != answer:
                    time.until = then
        return answer

    return method


def _revealing(name: str) -> Callable[..., Any]:
    def method(clock: Clock, *others: Any) -> Any:
        return getattr(clock.value(), name)(*others)

    return method


def _computing(function: Callable[[Any, Any], Any], is_reflected: bool) -> Callable[..., Any]:
    if is_reflected:
        return lambda clock, other: function(other, clock.value())
    return lambda clock, other: function(clock.value(), other)


for _name in _COMPARISONS:
    setattr(Clock, f"__{_name}__", _comparing(getattr(operator, _name)))
for _name in (*_ARITHMETIC[2:], "lshift", "rshift"):
    if _name != "mod":
        setattr(Clock, f"__{_name}__", _computing(getattr(operator, f"__{_name}__"), False))
    setattr(Clock, f"__r{_name}__", _computing(getattr(operator, f"__{_name}__"), True))
for _name in ("index", "int", "float", "hash", "neg", "abs", "round", "format", "repr", "divmod"):
    setattr(Clock, f"__{_name}__", _revealing(f"__{_name}__"))
