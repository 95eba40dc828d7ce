"""Translate a call, attempt after attempt, until the types of its variables have settled."""

import inspect
import operator
from collections.abc import Hashable, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from tabgym.compiler import inputs
from tabgym.compiler.codegen import numpy_routines
from tabgym.compiler.codegen.code import Code, Stop
from tabgym.compiler.codegen.conversions import as_int
from tabgym.compiler.codegen.merging import joined
from tabgym.compiler.codegen.values import (
    INT,
    NONE,
    SCRATCH,
    Number,
    Refusal,
    Static,
    Tuple,
    Value,
)
from tabgym.compiler.introspection.ownership import is_in_tabgym, is_installed, package_of
from tabgym.compiler.translation.frame import Frame
from tabgym.compiler.translation.objects import InputReader, NeedsChecks, Objects
from tabgym.compiler.translation.operations import NeverReturns, Operations

# Every call is written out in place, so helpers that call helpers can multiply.
MOST_CALLS = 3000


class Translation(NamedTuple):
    """LLVM source for a call, or else the `reasons` why there is none. See `Code` for the rest."""

    inputs: inputs.Inputs
    reasons: list[str]
    source: str
    checked: bool
    stops: list[Stop]
    written: list[int]
    relied_on: dict[str, str]
    symbols: dict[str, int]
    uses_scratch: bool
    has_users_code: bool


def translate(call: Sequence[Any], checked: bool, undoing: bool = False) -> Translation:
    """Translate `call`, a function followed by its arguments. It returns a count, or nothing.

    Unless `checked`, checks are left out if all that it uses is marked `unchecked`. Code that is
    `undoing` must be checked.
    """
    reader, templates = InputReader(call), dict[Hashable, Value]()
    while True:
        attempt = _Attempt(reader, templates, Code(checked, undoing))
        try:
            attempt.run(len(call))
        except NeedsChecks:
            reader, templates, checked = InputReader(call), {}, True
            continue
        if attempt.is_settled():
            break
    code = attempt.operations.code
    return Translation(
        reader.inputs,
        list(attempt.reasons),
        "" if attempt.reasons else code.text(),
        checked,
        code.stops,
        sorted(code.written - {SCRATCH}),
        code.relied_on,
        code.symbols,
        code.uses_scratch,
        attempt.has_users_code,
    )


class _Attempt:
    """One pass over the code. `templates` holds what earlier ones learned about its loops."""

    def __init__(self, reader: InputReader, templates: dict[Hashable, Value], code: Code) -> None:
        self._templates, self._loops_fit = templates, True
        self._code = code
        self._code.place = lambda: self._place(self._split_at_another_package()[0])
        self._objects = Objects(self._code, reader)
        self.operations = Operations(self._code, self._objects, self._inline)
        self._frames: list[Frame] = []
        self._calls = 0
        self.has_users_code = False
        self.reasons: dict[str, None] = {}

    def run(self, length: int) -> None:
        # A direct call's flags change from one call to the next, so they are not built in.
        describe = inputs.described if self._code.undoing else inputs.described_if_flag
        function, *arguments = (
            self._objects.read(0, operator.getitem, place, "an argument", describe)
            for place in range(length)
        )
        try:
            result = self.operations.usable(self.operations.call(function, arguments))
            if not (result == NONE or isinstance(result, Number)):
                raise Refusal(f"a program returns a count, not {result.describe()}")
            if self._code.undoing and self.has_users_code:  # Python would warn, or raise.
                numpy_routines.require_no_float_error(self._code)
            self._code.b.ret(as_int(self._code, result) if isinstance(result, Number) else INT(0))
        except Refusal as refusal:
            self.refuse(refusal)
        except NeverReturns:
            pass

    def is_settled(self) -> bool:
        return self._loops_fit and self._objects.is_settled

    def refuse(self, refusal: Refusal) -> None:
        if not str(refusal):
            return
        own, foreign = self._split_at_another_package()
        reason = f"{foreign[0].function.value.__name__}() is not compiled" if foreign else refusal
        self.reasons[f"{reason} ({self._place(own)})"] = None

    def _split_at_another_package(self) -> tuple[list[Frame], list[Frame]]:
        """The calls up to that of an installed package, whose insides a reason leaves out."""
        packages = []
        for depth, frame in enumerate(self._frames):
            function = frame.function.value
            if not is_in_tabgym(file := function.__code__.co_filename):
                packages.append(package_of(function.__globals__.get("__name__")))
                if is_installed(file) and packages[-1] != packages[0]:
                    return self._frames[:depth], self._frames[depth:]
        return self._frames, []

    def loop_template(self, head: int, guess: Value) -> Value:
        return joined(self._templates.get(self._path(head), guess), guess)

    def widen_loop(self, head: int, template: Value) -> None:
        self._templates[self._path(head)] = self.loop_template(head, template)
        self._loops_fit = False

    def _path(self, head: int) -> Hashable:
        """Tells one loop from the same loop in another call of its function."""
        *callers, last = self._frames
        return (
            *((frame.function.value, frame.index) for frame in callers),
            last.function.value,
            head,
        )

    def _place(self, frames: list[Frame]) -> str:
        """The innermost line that a user wrote, or else the innermost that is not the library's."""
        ranked = sorted(frames, key=lambda frame: (frame.is_users, not frame.is_library))
        return ranked[-1].place() if ranked else "the call"

    def _inline(
        self, function: Static, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        code, variables = function.value.__code__, dict[str, Value]()
        frame = Frame(self, function, variables)
        if not self._code.checked and (frame.is_users or code.co_exceptiontable):
            raise NeedsChecks
        # The library's functions call themselves only once, for the rows along an axis.
        if not frame.is_library and any(code is x.function.value.__code__ for x in self._frames):
            raise Refusal(f"{code.co_qualname} is recursive")
        self.has_users_code |= not is_in_tabgym(code.co_filename)
        self._calls += 1
        if self._calls > MOST_CALLS:
            reason = f"the code makes calls in more than {MOST_CALLS} places"
            raise Refusal(reason if self._calls == MOST_CALLS + 1 else "")  # It is said only once.
        variables |= _parameters(frame, arguments, keywords)
        self._frames.append(frame)
        try:
            return frame.run()
        finally:
            self._frames.pop()


def _parameters(
    frame: Frame, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> dict[str, Value]:
    function = frame.function.value
    # A bare copy has no annotations to evaluate, and no wrapped function to stand in for it.
    bare = FunctionType(function.__code__, {}, closure=function.__closure__)
    signature, name = inspect.signature(bare), function.__code__.co_qualname
    try:
        given = signature.bind_partial(*arguments, **keywords).arguments
    except TypeError as error:
        raise Refusal(f"{name}() is called wrongly: {error}") from None
    values: dict[str, Value] = {}
    for key, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            raise Refusal(f"{name} takes **{key}, which is not compiled")
        if parameter.kind is parameter.VAR_POSITIONAL:
            values[key] = Tuple(given.get(key, ()))
        else:
            values[key] = given[key] if key in given else frame.outer(inputs.default_of, key)
    return values
