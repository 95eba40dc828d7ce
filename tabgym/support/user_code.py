"""Load, and ask about, classes and functions that users supply."""

import functools
import inspect
import runpy
import sys
import traceback
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tabgym.support import checks


def load_object(reference: str) -> Callable[..., Any]:
    """Run "path.py:Name" and return its Name.

    The file joins no package, so worker processes receive the object by value.
    """
    path, separator, name = reference.rpartition(".py:")
    if not separator:
        raise ValueError(f"expected a file and a name in it, as in path.py:Name, not {reference!r}")
    defined = run_file(file := Path(f"{path}.py").resolve(strict=True))
    return defined[checks.choice(f"name in {file.name}", name, defined)]


def run_file(file: Path) -> dict[str, Callable[..., Any]]:
    """Run a file, and return its public classes and functions."""
    defined = runpy.run_path(str(file), run_name=module_name(file))
    return {key: value for key, value in defined.items() if callable(value) and key[0] != "_"}


def module_name(file: Path) -> str:
    """The `__name__` under which a file is run."""
    return f"{file.stem}_file"


def place_of(error: BaseException) -> str:
    """Where an error last passed through a file that `load_object` ran, as words to follow it."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").endswith("_file"):
            place = f" ({frame.f_code.co_filename}, line {line})"
    return place


def name_of(factory: Callable[..., Any]) -> str:
    """A label for a class or function."""
    if isinstance(factory, functools.partial):
        return name_of(factory.func)
    return getattr(factory, "__name__", type(factory).__name__)


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """A function's parameters, even if its annotations name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters
    return inspect.signature(function).parameters


def keywords_of(factory: Callable[..., Any], leading: int) -> list[str] | None:
    """The keywords after `leading` positional arguments; None if any keyword will do.

    A constructor's `**options` are taken to go to its base class.
    """
    if isinstance(factory, functools.partial):
        return keywords_of(factory.func, leading)
    functions, names = [factory], []
    if isinstance(factory, type):
        functions = [vars(c)["__init__"] for c in factory.__mro__[:-1] if "__init__" in vars(c)]
        leading += 1
    for function in functions:
        rest = None
        for position, parameter in enumerate(parameters_of(function).values()):
            if parameter.kind == parameter.VAR_KEYWORD:
                rest = parameter
            elif parameter.kind == parameter.VAR_POSITIONAL:
                continue
            elif position >= leading or parameter.kind == parameter.KEYWORD_ONLY:
                names.append(parameter.name)
        if rest is not None and typing.get_origin(rest.annotation) is typing.Unpack:
            (options,) = typing.get_args(rest.annotation)
            if hasattr(options, "__optional_keys__"):
                names += sorted(options.__required_keys__ | options.__optional_keys__)
                rest = None
        if rest is None:
            return list(dict.fromkeys(names))
    return None if functions else []


def accepts(method: Callable[..., Any], keyword: str) -> bool:
    """Whether a method of someone's agent takes a keyword."""
    names = _method_keywords(getattr(method, "__func__", method))
    return names is None or keyword in names


@functools.lru_cache(maxsize=256)
def _method_keywords(function: Callable[..., Any]) -> list[str] | None:
    return keywords_of(function, leading=0)


def class_names(thing: Any) -> set[str]:
    """The names of an object's class and its bases, which may be in a package that we lack."""
    return {cls.__name__ for cls in type(thing).__mro__}


def is_environment(thing: Any) -> bool:
    """Whether an object is meant as an environment, in Gymnasium's form or another."""
    has_step = any(callable(getattr(thing, name, None)) for name in ("step", "_step"))
    return has_step and not isinstance(thing, type)
