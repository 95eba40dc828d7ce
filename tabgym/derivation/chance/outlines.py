"""What a function's bytecode says of its loops, and of the variables that it will read again."""

import inspect
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, NamedTuple

from tabgym.compiler.introspection.bytecode import FOR_HEIGHT, JUMPS, Step, handlers_of, steps_of
from tabgym.compiler.introspection.listing import live_variables

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")

Operand = tuple[Step, ...]


class ForLoop(NamedTuple):
    """A `for` loop's offsets and, if it runs over `range(stop)`, its variable and that stop."""

    start: int
    end: int
    variable: str | None
    stop: Operand


class Outline:
    """The loops and variables of one function."""

    def __init__(self, code: CodeType) -> None:
        self.steps = steps = steps_of(code)
        jumps = [(steps[s.argument].offset, s.offset) for s in steps if s.kind in JUMPS]
        self.loops = [(target, offset) for target, offset in jumps if target <= offset]
        # An inner function may change a cell at any time, so only these are followed.
        self._locals = set(code.co_varnames) - set(code.co_cellvars)
        self.fors = [self._for_loop(i) for i, step in enumerate(steps) if step.kind == "next"]
        self.live = live_variables(steps, handlers_of(code))
        found = {name: self._limits(name) for name in self._locals}
        self.counters = {name: limits for name, limits in found.items() if limits is not None}
        self._starts = [
            index
            for index, step in enumerate(steps)
            if step.height == FOR_HEIGHT * len(self.fors_at(step.offset))
        ]

    def loops_at(self, offset: int) -> bool:
        """Whether an instruction is inside a loop."""
        return any(start <= offset <= end for start, end in self.loops)

    def innermost_start(self, offset: int) -> int:
        """Where the innermost loop round an instruction starts."""
        return max((start for start, end in self.loops if start <= offset <= end), default=0)

    def fors_at(self, offset: int) -> list[ForLoop]:
        """The `for` loops round an instruction, outermost first."""
        return [loop for loop in self.fors if loop.start <= offset < loop.end]

    def statement(self, offset: int) -> int:
        """The index of the first step of the statement that holds an instruction."""
        return max((i for i in self._starts if self.steps[i].offset <= offset), default=0)

    def _for_loop(self, index: int) -> ForLoop:
        steps, head, target = self.steps, self.steps[index], self.steps[index + 1]
        # A call's last steps are the names of its keywords and the call itself.
        names = index - FOR_HEIGHT - 2
        first = names - 1
        while first > 0 and steps[first].kind == "attribute":
            first -= 1
        stop, end = operand_at(steps, first), steps[head.argument].offset
        is_range = (
            first > 0
            and first + len(stop) == names
            and [steps[i][:2] for i in (first - 1, names, names + 1)]
            == [("load_global", "range"), ("constant", ()), ("call", 1)]
            and target.kind == "store"
            and target.argument in self._locals
        )
        if not is_range or any(step[:2] == target[:2] for step in steps[index + 2 : head.argument]):
            return ForLoop(head.offset, end, None, ())
        return ForLoop(head.offset, end, target.argument, stop)

    def _limits(self, name: str) -> list[Operand] | None:
        """What a variable is compared with, if it only counts up by one and is compared."""
        limits, counts = [], False
        for i, step in enumerate(self.steps):
            if step[:2] != ("load", name):
                continue
            following, limit = self.steps[i + 1 : i + 4], operand_at(self.steps, i + 1)
            match following, self.steps[i + 1 + len(limit)]:
                case [
                    Step("constant", 1),
                    Step("binary" | "in_place", "+"),
                    Step("store", to),
                ], _ if to == name:
                    counts = True
                case _, Step("binary", operator) if limit and operator in _COMPARISONS:
                    limits.append(limit)
                case _:
                    return None
        return limits if counts else None


@lru_cache(maxsize=1024)
def outline_of(code: CodeType) -> Outline:
    """The outline of a function, worked out once."""
    return Outline(code)


def can_loop(code: CodeType) -> bool:
    """Whether it is a plain function with a loop. A generator hides what it has yielded."""
    return not code.co_flags & _RESUMABLE and any(
        step.kind in JUMPS and step.argument <= index for index, step in enumerate(steps_of(code))
    )


def operand_at(steps: list[Step], first: int) -> Operand:
    """The steps from `first` that load a constant, a name or an attribute of one, if they do."""
    if first < 0 or steps[first].kind not in ("constant", "load", "load_global"):
        return ()
    end = first + 1
    while steps[end].kind == "attribute":
        end += 1
    return tuple(steps[first:end])


def value_of(operand: Operand, frame: FrameType) -> Any:
    """An operand's present value in a frame, or None if it has none."""
    kind, value, *_ = operand[0]
    if kind != "constant":
        value = (frame.f_locals if kind == "load" else frame.f_globals).get(value)
    for step in operand[1:]:
        value = getattr(value, step.argument, None)
    return value
