"""Tell whether two experiments are the same, code included."""

import dataclasses
import functools
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = str(Path(__file__).parent.parent) + os.sep
_INSTALLED = (_PACKAGE, *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))


def fingerprint(value: Any) -> str:
    """A digest of data, and of users' classes and functions. Installed ones count by name."""
    return hashlib.sha256(repr(_facts(value, [])).encode()).hexdigest()


def _facts(value: Any, seen: list[Any]) -> Any:
    if value is None or isinstance(value, (bool, int, float, str, bytes, range)):
        return value
    if isinstance(value, (np.ndarray, np.generic)):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, (list, tuple)):
        return [_facts(item, seen) for item in value]
    if isinstance(value, (dict, set, frozenset)):
        items = value.items() if isinstance(value, dict) else value
        return sorted(repr(_facts(item, seen)) for item in items)
    if any(value is earlier for earlier in seen):
        return "again"
    return _object_facts(value, [*seen, value])


def _object_facts(value: Any, seen: list[Any]) -> Any:
    if isinstance(value, functools.partial):
        return _facts((value.func, value.args, value.keywords), seen)
    if isinstance(value, FunctionType) and not _is_installed(value):
        defaults = value.__defaults__, value.__kwdefaults__
        return _code_fingerprint(value), _facts((defaults, _values_read(value)), seen)
    if isinstance(value, (staticmethod, classmethod, MethodType, property)):
        return _facts([getattr(value, n, None) for n in ("__func__", "__self__", "fget")], seen)
    if isinstance(value, type):
        bases = [vars(base) for base in value.__mro__ if _is_users(base)]
        members = [{k: v for k, v in b.items() if k[:2] != "__" or callable(v)} for b in bases]
        return [base.__qualname__ for base in value.__mro__], _facts(members, seen)
    if dataclasses.is_dataclass(value):
        return _facts({f.name: getattr(value, f.name) for f in dataclasses.fields(value)}, seen)
    if hasattr(value, "toarray"):
        return _facts((value.nonzero(), value.tocsr().data), seen)
    if hasattr(value, "outcomes"):
        return _facts((value.outcomes, value.start), seen)
    if hasattr(value, "__dict__") and _is_users(type(value)):
        return _facts((type(value), vars(value)), seen)
    return re.sub(r" at 0x\w+| from '.*'", "", repr(value))


def _values_read(function: FunctionType) -> dict[str, Any]:
    """Its globals, and the attributes that it may read of a module of the user's own."""
    values = _outer_values(function)
    names = set(_names_in(function))
    for key, module in values.items():
        if isinstance(module, ModuleType) and _is_users_module(module):
            values[key] = {name: vars(module)[name] for name in names & vars(module).keys()}
    return values


def _is_installed(function: FunctionType) -> bool:
    return function.__code__.co_filename.startswith((*_INSTALLED, "<frozen"))


def _is_users_module(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return not file.startswith(_INSTALLED) if file else module.__name__ == "__main__"


def _is_users(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is None or _is_users_module(module)


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    """A code object and those nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _names_in(function: FunctionType) -> list[str]:
    """The attribute and global names that a function mentions."""
    return [name for code in _code_objects(function.__code__) for name in code.co_names]


def _outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function may read."""
    names = _names_in(function)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells}


def _code_fingerprint(function: FunctionType) -> list[Any]:
    """What a function does, apart from the values that it reads from outside."""
    return [
        (code.co_code, code.co_names, [_stable(c) for c in code.co_consts], code.co_argcount)
        for code in _code_objects(function.__code__)
    ]


def _stable(constant: Any) -> Any:
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    return None if isinstance(constant, CodeType) else constant
