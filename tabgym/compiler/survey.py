"""Read the code that a compilation would use: its names, its fingerprint and its hazards.

The fingerprint comes from the functions in memory, not from files, so it follows edits,
redefinitions in a notebook, patched methods and changed constants alike.
"""

import dis
import hashlib
import inspect
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tabgym.errors import NotCompilableError

PACKAGE = str(Path(__file__).parent.parent) + os.sep

# Numba's versions of everything else in these modules may differ in the last bit.
_EXACT_NAMES = {
    math: "ceil copysign cos e exp fabs floor inf isfinite isinf isnan log nan pi sin sqrt tanh",
    np: "abs argmax argmin inf isfinite isnan max maximum min minimum nan pi sign sqrt",
}
_EXACT = {id(getattr(m, name)) for m, names in _EXACT_NAMES.items() for name in names.split()}
_INEXACT_NAMES = {"dot", "mean", "pow", "prod", "round", "std", "sum", "var"}
CONSTANTS = (bool, int, float)


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """A code object and those nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def names_in(function: FunctionType) -> list[str]:
    """The attribute and global names that a function mentions."""
    return [name for code in code_objects(function.__code__) for name in code.co_names]


def outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function may read."""
    names = names_in(function)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells}


def code_fingerprint(function: FunctionType) -> list[Any]:
    """What a function does, apart from the values that it reads from outside."""
    return [
        (code.co_code, code.co_names, [_stable(c) for c in code.co_consts], code.co_argcount)
        for code in code_objects(function.__code__)
    ]


class Survey:
    """Everything reachable from `entry` through its globals and the methods of `classes`.

    Attributes:
        names: Every attribute or global name that the code mentions.
        has_user_code: Whether any of it was written outside tabgym.
        digest: Changes whenever the code's behaviour could.
    """

    def __init__(self, entry: FunctionType, classes: Iterable[type]) -> None:
        self.names: set[str] = set()
        self.has_user_code = False
        self._members = [_members(cls) for cls in classes]
        self._facts: list[Any] = []
        self._functions = [entry]
        for function in self._functions:
            self._read(function)
        self.digest = hashlib.sha256(repr(self._facts).encode()).hexdigest()

    def _read(self, function: FunctionType) -> None:
        names, outer = names_in(function), outer_values(function)
        if not function.__code__.co_filename.startswith(PACKAGE):
            self.has_user_code = True
            _refuse_inexact(function, outer)
        self._facts.append((code_fingerprint(function), function.__defaults__))
        for name, value in outer.items():
            self._note(name, value)
        for name in names:
            if name not in self.names:
                self.names.add(name)
                for position, members in enumerate(self._members):
                    if name in members:
                        self._note((position, name), members[name])

    def _note(self, key: Any, value: Any) -> None:
        if isinstance(value, FunctionType):
            if value not in self._functions:
                self._functions.append(value)
            self._facts.append((key, self._functions.index(value)))
        elif _is_constant(value):
            self._facts.append((key, value))
        elif isinstance(value, ModuleType) or id(value) in _EXACT:
            self._facts.append((key, value.__name__))


def _members(cls: type) -> dict[str, Any]:
    return {name: value for base in cls.__mro__[-2::-1] for name, value in vars(base).items()}


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, (*CONSTANTS, str))


def _stable(constant: Any) -> Any:
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    return None if isinstance(constant, CodeType) else constant


def _refuse_inexact(function: FunctionType, outer: dict[str, Any]) -> None:
    """Refuse users' code that would compile but might not give Python's bits."""

    def refuse(what: str) -> NotCompilableError:
        return NotCompilableError(
            f"{function.__qualname__} in {inspect.getfile(function)} uses {what}, which compiled "
            "code cannot reproduce exactly"
        )

    for code in code_objects(function.__code__):
        module = None
        for op in dis.get_instructions(code):
            is_attribute = op.opname in ("LOAD_ATTR", "LOAD_METHOD")
            is_outer = op.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
            if (is_attribute or is_outer) and op.argval in _INEXACT_NAMES:
                raise refuse(f"{op.argval}()")
            if op.argrepr in ("@", "@="):
                raise refuse("a matrix product")
            if module and not (is_attribute and op.argval in _EXACT_NAMES.get(module, "").split()):
                raise refuse(f"{module.__name__}.{op.argval}")
            value = outer.get(op.argval, 0) if is_outer else 0
            module = value if isinstance(value, ModuleType) else None
            plain = isinstance(value, (FunctionType, ModuleType)) or _is_constant(value)
            if not plain and id(value) not in _EXACT:
                raise refuse("super()" if op.argval == "__class__" else f"the global {op.argval}")
