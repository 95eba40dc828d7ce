"""Recognise that a loop has come round to a position where it has been before.

Two draws have the same future if the environment, the variables that will be read again and the
interpreter's value stacks are the same. The stacks cannot be seen. They are known to match at the
first draw of a statement, within one call of the function that loops.
"""

import math
import sys
from collections import deque
from collections.abc import Callable, Hashable
from enum import Enum
from numbers import Real
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from tabgym.derivation.chance.outlines import ForLoop, can_loop, outline_of, value_of

# A count of tries with at least this many to go is first supposed never to reach its limit.
_MANY_TRIES = 30
_PLAIN = (int, bool, str, bytes, type(None), range)
_BY_IDENTITY = (gym.Env, gym.Space, type, Enum, ModuleType, np.ufunc, np.dtype)


class Opaque:
    """The base of our own objects that hold nothing which changes during a run."""


class Visit(NamedTuple):
    """A frame that is in a loop, its instruction, and the frame that it has called."""

    frame: FrameType
    offset: int
    callee: FrameType
    fors: tuple[Any, ...]
    entry: int  # The number of draws on the path before the first that this loop made.


class Position(NamedTuple):
    """Where a draw is made.

    Attributes:
        pictures: For each loop that it may close, the loop's entry and all that can be seen.
        tries_left: The least number of rounds before a count that was left out matters.
        is_bounded: Whether the picture holds a count that is on its way to a limit.
    """

    pictures: list[tuple[int, Hashable]]
    tries_left: float
    is_bounded: bool


class _UnknownError(Exception):
    """Something in a frame cannot be pictured."""


class LoopWatcher:
    """Follows the loops that the draws of a run are made in."""

    def __init__(self) -> None:
        self._can_loop: dict[int, bool] = {}
        self._codes: list[Any] = []  # Keeping them keeps their ids apart.
        self._tracers: list[Any] = []

    def visits(
        self, callee: FrameType, top: FrameType | None, before: list[Visit], depth: int
    ) -> list[Visit]:
        """The looping frames between a draw and `top`, innermost first."""
        found, frame = [], callee.f_back
        while frame is not top and frame is not None:
            loops = self._can_loop.get(id(frame.f_code))
            if loops is None:
                self._codes.append(frame.f_code)
                loops = not _is_deriving(frame) and can_loop(frame.f_code)
                self._can_loop[id(frame.f_code)] = loops
            if loops and outline_of(frame.f_code).loops_at(frame.f_lasti):
                fors = self._fors_of(frame)
                same = (v.entry for v in before if v.frame is frame and v.fors == fors)
                found.append(Visit(frame, frame.f_lasti, callee, fors, next(same, depth)))
            callee, frame = frame, frame.f_back
        return found

    def end_run(self) -> None:
        """Put back any tracer that was set aside."""
        if self._tracers:
            sys.settrace(self._tracers.pop())

    def _fors_of(self, frame: FrameType) -> tuple[Any, ...]:
        """The `for` loops that a frame is in, and which round it is of one that hides its place."""
        outline = outline_of(frame.f_code)
        starts = tuple(loop.start for loop in outline.fors_at(frame.f_lasti))
        hidden = _hidden_for(frame.f_code, frame.f_lasti)
        if hidden is None or outline.innermost_start(frame.f_lasti) <= hidden.start:
            return starts
        if not self._tracers:
            self._tracers.append(sys.gettrace())
            sys.settrace(lambda *_: None)
        tracer: Any = frame.f_trace
        if type(tracer) is not _Round or tracer.is_over or tracer.loop != hidden:
            frame.f_trace = _Round(hidden)
        return *starts, frame.f_trace


class _Round:
    """One round of a `for` loop. As a frame's tracer, it sees when the frame leaves the body."""

    def __init__(self, loop: ForLoop) -> None:
        self.loop, self.is_over = loop, False

    def __call__(self, frame: FrameType, *_: Any) -> "_Round":
        self.is_over |= not self.loop.start < frame.f_lasti < self.loop.end
        return self


def _hidden_for(code: CodeType, offset: int) -> ForLoop | None:
    """The innermost `for` round an instruction whose variable does not tell how far it has got."""
    return next((f for f in outline_of(code).fors_at(offset)[::-1] if f.variable is None), None)


def position_of(
    visits: list[Visit],
    before: list[Visit],
    frames: list[FrameType],
    snapshot: Callable[[], Hashable],
    count_tries: bool,
) -> Position | None:
    """The position of a draw, given the visits of the draw before, if it can be told."""
    usable = []
    for visit in visits:
        earlier = next((v for v in before if v.frame is visit.frame), None)
        if _begins_statement(visit, earlier):
            usable.append(visit)
        if earlier is not None:
            break
    if not usable:
        return None
    painter = _Painter(count_tries)
    try:
        shared = tuple(painter.frame(frame) for frame in frames if not _is_deriving(frame))
    except (_UnknownError, RecursionError, ValueError):  # An empty cell raises ValueError.
        return None
    state = snapshot()
    pictures: list[tuple[int, Hashable]] = [
        (visit.entry, (frames.index(visit.frame), shared, state)) for visit in usable
    ]
    return Position(pictures, painter.tries_left, usable[0].frame in painter.bounded)


def _is_deriving(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("tabgym.derivation")


def _begins_statement(visit: Visit, earlier: Visit | None) -> bool:
    """Whether the frame's value stack holds nothing but what its picture decides."""
    outline = outline_of(visit.frame.f_code)
    hidden = _hidden_for(visit.frame.f_code, visit.offset)
    if hidden is not None and outline.innermost_start(visit.offset) <= hidden.start:
        return False
    if earlier is None:
        return True
    if earlier.callee is visit.callee:
        return False
    same_statement = outline.statement(earlier.offset) == outline.statement(visit.offset)
    return not same_statement or earlier.offset >= visit.offset


def _rounds_left(count: Any, limits: list[Any]) -> float:
    """How far a count is below the least of its limits, or -1 if they are not numbers."""
    if type(count) is not int or not all(issubclass(type(x), Real) for x in limits):
        return -1
    return float(min(limits, default=math.inf) - count)


class _Painter:
    """Makes hashable pictures of frames, in which shared objects are seen to be shared."""

    def __init__(self, count_tries: bool) -> None:
        self.count_tries = count_tries
        self.tries_left = math.inf
        self.bounded: set[FrameType] = set()
        self.seen: dict[int, tuple[int, Any]] = {}

    def frame(self, frame: FrameType) -> Hashable:
        code, values = frame.f_code, frame.f_locals
        outline = outline_of(code)
        names = {*outline.live[outline.statement(frame.f_lasti)], *code.co_cellvars}
        names |= set(code.co_freevars)
        stops = []
        for name in names & outline.counters.keys():
            limits = [value_of(limit, frame) for limit in outline.counters[name]]
            if self._is_far(values.get(name), limits):
                names.remove(name)
            elif 0 <= _rounds_left(values.get(name), limits) < math.inf:
                self.bounded.add(frame)
        for loop in outline.fors_at(frame.f_lasti):
            if loop.variable is not None:
                stops.append(value_of(loop.stop, frame))
                if loop.variable in names or not self._is_far(values[loop.variable], stops[-1:]):
                    names.add(loop.variable)
                    if outline.innermost_start(frame.f_lasti) <= loop.start:
                        self.bounded.add(frame)
        kept = [(name, values[name]) for name in sorted(names) if name in values]
        return id(code), frame.f_lasti, self.value(kept), self.value(stops)

    def _is_far(self, count: Any, limits: list[Any]) -> bool:
        left = _rounds_left(count, limits) - 1
        if left < _MANY_TRIES or (self.count_tries and left < math.inf):
            return False
        self.tries_left = min(self.tries_left, left)
        return True

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return kind, value
        if kind is float or issubclass(kind, np.generic):
            return kind, repr(value)
        if kind is tuple:
            return tuple(map(self.value, value))
        if issubclass(kind, (Opaque, *_BY_IDENTITY)):
            return kind, id(value)
        if id(value) in self.seen:
            return self.seen[id(value)][0]
        self.seen[id(value)] = len(self.seen), value
        return kind, self._contents(value, kind)

    def _contents(self, value: Any, kind: type) -> Any:
        if kind is np.ndarray and not value.dtype.hasobject:
            return value.dtype, value.shape, value.tobytes()
        if issubclass(kind, list | tuple | set | frozenset | deque):
            return tuple(map(self.value, value))
        if issubclass(kind, dict):
            return tuple(map(self.value, value.items()))
        if kind is FunctionType:
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return id(value.__code__), self.value(cells), self.value(value.__defaults__)
        if kind in (MethodType, BuiltinFunctionType):
            return value.__name__, self.value(value.__self__)
        if (
            kind.__dictoffset__
            and kind.__new__ is object.__new__
            and not hasattr(kind, "__slots__")
        ):
            return self.value(object.__getattribute__(value, "__dict__"))
        raise _UnknownError
