"""Tell an environment's own code from libraries, and from native code that may do anything."""

import importlib.machinery
import sys
from collections.abc import Iterable
from enum import Enum
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from tabgym.compiler.introspection.ownership import is_installed, package_of


class Origin(Enum):
    """How some code is treated."""

    OWN = "It is copied to the worker, and its globals and classes may hold state."
    LIBRARY = "The worker imports it. The data that its code names is copied."
    KNOWN = "The worker imports it. It keeps nothing of an environment's."
    BARRED = "Using it ends the derivation."


_KNOWN = {"gymnasium", "gym", "tabgym", "numpy", "scipy", "pandas", "matplotlib", "PIL"}
_KNOWN_PARTS = {f"pygame.{name}" for name in ("rect", "math", "color", "sprite")}
# The standard library announces its effects to an audit hook, but these do not.
_SILENT = {"ctypes", "curses", "dbm", "gdbm", "multiprocessing", "shelve", "tkinter", "turtle"}
_EXTENSIONS = tuple(importlib.machinery.EXTENSION_SUFFIXES)
_IMMUTABLE_TYPE = 1 << 8


class Origins:
    """Knows the origin of any code.

    Args:
        layers: The wrappers and the environment. Their packages are its own, even if installed.
        trust: The packages whose native code is said to be pure.
    """

    def __init__(self, layers: Iterable[Any], trust: Iterable[str] = ()) -> None:
        self.trust = frozenset(trust)
        self._own = {package_of(cls.__module__) for x in layers for cls in type(x).__mro__}
        self._found: dict[str | None, Origin] = {}

    def of(self, thing: Any) -> Origin:
        """The origin of a module, a class or a function, or else of an object's class."""
        origin = self.of_module(name := home_of(thing))
        if type(thing) is FunctionType:
            scope = getattr(sys.modules.get(name), "__dict__", None)
            return origin if scope is thing.__globals__ else Origin.OWN
        if issubclass(type(thing), ModuleType):
            return origin if sys.modules.get(name) is thing else Origin.OWN
        cls = thing if issubclass(type(thing), type) else type(thing)
        if not is_written_in_python(cls):
            return Origin.BARRED if origin is Origin.OWN else origin
        return origin if origin is Origin.BARRED or is_importable(cls) else Origin.OWN

    def of_module(self, name: str) -> Origin:
        """The origin of the module with this name."""
        if name not in self._found:
            self._found[name] = self._judge(name)
        return self._found[name]

    def own_modules(self) -> set[str]:
        """The names of the loaded modules that are the user's or the environment's."""
        names = list(sys.modules)
        packages = {
            package
            for package in set(map(package_of, names)) - sys.stdlib_module_names
            if package in self._own or not is_installed(_file_of(package))
            if self.of_module(package) is Origin.OWN
        }
        return {name for name in names if package_of(name) in packages}

    def _judge(self, name: str) -> Origin:
        package = package_of(name)
        file = _file_of(name) or _file_of(package)
        if package in self.trust:
            return Origin.KNOWN
        if name.startswith(("gym.envs.", "gymnasium.envs.")) and "registration" not in name:
            return Origin.OWN
        if package in _KNOWN or name in _KNOWN_PARTS:
            return Origin.KNOWN
        if package in sys.stdlib_module_names and (not file or is_installed(file)):
            return Origin.BARRED if package.lstrip("_") in _SILENT else Origin.KNOWN
        if file.endswith(_EXTENSIONS):
            return Origin.BARRED
        if package in self._own or package == "__main__" or not (file and is_installed(file)):
            return Origin.OWN
        return Origin.BARRED if _leads_to_native_code(package) else Origin.LIBRARY


def home_of(thing: Any) -> str:
    """The name of the module that defines some code, or an object's class."""
    cls = type(thing)
    if issubclass(cls, ModuleType):
        return str(thing.__name__)
    if cls is FunctionType:
        return str(thing.__globals__.get("__name__"))
    is_code = issubclass(cls, (type, BuiltinFunctionType)) or "cython_function" in cls.__name__
    return str((thing.__module__ if is_code else None) or cls.__module__)


def is_importable(code: Any) -> bool:
    """Whether its module has this class or function under its name."""
    found: Any = sys.modules.get(code.__module__)
    for name in code.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is code


def is_immutable(cls: type) -> bool:
    """Whether a class refuses new attributes, as those written in C do."""
    return bool(cls.__flags__ & _IMMUTABLE_TYPE)


def is_written_in_python(cls: type) -> bool:
    """Whether a class statement made it."""
    constructor = vars(cls).get("__new__")
    is_native = type(constructor) is BuiltinFunctionType and constructor.__self__ is cls
    return not (is_immutable(cls) or is_native)


def _file_of(name: str) -> str:
    space = getattr(sys.modules.get(name), "__dict__", {})
    return str(space.get("__file__") or next(iter(space.get("__path__") or ()), ""))


@cache
def _leads_to_native_code(package: str) -> bool:
    """Whether a package has native code, or has imported another's that is not known."""
    modules = [x for name, x in list(sys.modules.items()) if package_of(name) == package]
    used = {package_of(home_of(x)) for m in modules for x in list(vars(m).values())} | {package}
    return any(map(_has_extensions, used - _KNOWN - sys.stdlib_module_names))


@cache
def _has_extensions(package: str) -> bool:
    file = Path(_file_of(package))
    files = file.parent.rglob("*") if file.stem == "__init__" else [file]
    return any(path.name.endswith((*_EXTENSIONS, ".dll", ".dylib")) for path in files)
