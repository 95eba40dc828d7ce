"""What a function's bytecode says of its loops, and of the variables that it will read again."""

import dis
import inspect
import sys
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any, NamedTuple

_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_NO_WAY_ON = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "JUMP_FORWARD")
_FILLERS = ("EXTENDED_ARG", "PRECALL", "PUSH_NULL", "NOP", "NOT_TAKEN", "TO_BOOL")
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# A running `for` loop keeps its iterator on the stack, and from Python 3.15 an index as well.
_FOR_HEIGHT = 2 if sys.version_info >= (3, 15) else 1


class Step(NamedTuple):
    """An instruction, under a name that is the same in each version of Python."""

    offset: int
    name: str
    value: Any
    jumps: bool = False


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
        self.code = code
        self.steps = [step for found in dis.get_instructions(code) for step in _steps_of(found)]
        self.loops = [(s.value, s.offset) for s in self.steps if s.jumps and s.value <= s.offset]
        self.fors = [self._for_loop(i) for i, s in enumerate(self.steps) if s.name == "FOR_ITER"]
        self.live = self._liveness()
        found = {name: self._limits(name) for name in code.co_varnames}
        self.counters = {name: limits for name, limits in found.items() if limits is not None}
        self._statements: dict[int, int] = {}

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
        if offset not in self._statements:
            start, depth = 0, _stack_heights(self.code)
            for index, step in enumerate(self.steps):
                if step.offset > offset:
                    break
                height, before = depth.get(step.offset), self.steps[index - 1]
                if height is not None and before.offset < step.offset:
                    # A statement may begin with an instruction that has no step, as a call does.
                    skipped = range(before.offset + 1, step.offset)
                    height = min(depth.get(place, height) for place in (*skipped, step.offset))
                if height is not None and index and before.offset == step.offset:
                    # This is the second half of a joined instruction.
                    height += 1 if before.name == "LOAD_FAST" else -1
                if height == _FOR_HEIGHT * len(self.fors_at(step.offset)):
                    start = index
            self._statements[offset] = start
        return self._statements[offset]

    def _for_loop(self, index: int) -> ForLoop:
        head, target = self.steps[index], self.steps[index + 1]
        first = index - 3
        while first > 0 and self.steps[first].name == "LOAD_ATTR":
            first -= 1
        stop = operand_at(self.steps, first)
        is_range = (
            first > 0
            and first + len(stop) == index - 2
            and self.steps[first - 1][1:3] == ("LOAD_GLOBAL", "range")
            and self.steps[index - 2][1:3] == ("CALL", 1)
            and target.name == "STORE_FAST"
        )
        inside = [s for s in self.steps[index + 2 :] if s.offset < head.value]
        if not is_range or any(s[1:3] == target[1:3] for s in inside):
            return ForLoop(head.offset, head.value, None, ())
        return ForLoop(head.offset, head.value, target.value, stop)

    def _liveness(self) -> list[frozenset[str]]:
        """For each step, the local variables that may be read before they are next assigned."""
        steps, handlers = self.steps, dis.Bytecode(self.code).exception_entries  # type: ignore[attr-defined]

        def index_of(offset: int) -> int:
            return next(i for i, step in enumerate(steps) if step.offset >= offset)

        after = [
            [i + 1] * (_goes_on(step.name) and i + 1 < len(steps))
            + ([index_of(step.value)] if step.jumps else [])
            + [index_of(h.target) for h in handlers if h.start <= step.offset < h.end]
            for i, step in enumerate(steps)
        ]
        live: list[frozenset[str]] = [frozenset()] * len(steps)
        changed = True
        while changed:
            changed = False
            for i, step in reversed(list(enumerate(steps))):
                names = frozenset[str]().union(*(live[j] for j in after[i]))
                if step.name == "STORE_FAST":
                    names -= {step.value}
                elif step.name == "LOAD_FAST":
                    names |= {step.value}
                changed |= names != live[i]
                live[i] = names
        return live

    def _limits(self, name: str) -> list[Operand] | None:
        """What a variable is compared with, if it only counts up by one and is compared."""
        limits, counts = [], False
        for i, step in enumerate(self.steps):
            if step[1:3] != ("LOAD_FAST", name):
                continue
            following = [s[1:3] for s in self.steps[i + 1 : i + 4]]
            limit = operand_at(self.steps, i + 1)
            if following == [("LOAD_CONST", 1), ("BINARY_OP", "+"), ("STORE_FAST", name)]:
                counts = True
            elif limit and self.steps[i + 1 + len(limit)].name == "COMPARE_OP":
                limits.append(limit)
            else:
                return None
        return limits if counts else None


@lru_cache(maxsize=1024)
def outline_of(code: CodeType) -> Outline:
    """The outline of a function, worked out once."""
    return Outline(code)


def can_loop(code: CodeType) -> bool:
    """Whether it is a plain function with a loop. A generator hides what it has yielded."""
    return not code.co_flags & _RESUMABLE and any(
        found.opcode in _JUMPS and found.argval <= found.offset
        for found in dis.get_instructions(code)
    )


def operand_at(steps: list[Step], first: int) -> Operand:
    """The steps from `first` that load a constant, a name or an attribute of one, if they do."""
    if first < 0 or steps[first].name not in ("LOAD_CONST", "LOAD_FAST", "LOAD_GLOBAL"):
        return ()
    end = first + 1
    while steps[end].name == "LOAD_ATTR":
        end += 1
    return tuple(steps[first:end])


def value_of(operand: Operand, frame: FrameType) -> Any:
    """An operand's present value in a frame, or None if it has none."""
    _, name, value, _ = operand[0]
    if name != "LOAD_CONST":
        value = (frame.f_locals if name == "LOAD_FAST" else frame.f_globals).get(value)
    for step in operand[1:]:
        value = getattr(value, step.value, None)
    return value


def _stack_heights(code: CodeType) -> dict[int, int]:
    """The height of the value stack before each instruction that no exception leads to."""
    height = {0: 0}
    for found, following in pairwise(dis.get_instructions(code)):
        ways = [(following.offset, False)] * _goes_on(found.opname)
        ways += [(found.argval, True)] * (found.opcode in _JUMPS)
        for offset, jump in ways if found.offset in height else ():
            effect = dis.stack_effect(found.opcode, found.arg, jump=jump)
            height.setdefault(offset, height[found.offset] + effect)
    return height


def _goes_on(name: str) -> bool:
    return name not in _NO_WAY_ON and not name.startswith("JUMP_BACKWARD")


def _steps_of(found: dis.Instruction) -> list[Step]:
    name, offset, value = found.opname, found.offset, found.argval
    if name in _FILLERS:
        return []
    if "_FAST" in name:
        # Later Pythons join two loads or stores in one instruction.
        verbs = [word for word in name.split("_") if word in ("LOAD", "STORE", "DELETE")]
        names = value if isinstance(value, tuple) else (value,)
        return [Step(offset, f"{v}_FAST", n) for v, n in zip(verbs, names, strict=False)]
    if name == "BINARY_OP":
        value = found.argrepr.rstrip("=")
    if name in ("LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT"):
        name = "LOAD_CONST"
    return [Step(offset, name, value, found.opcode in _JUMPS)]
