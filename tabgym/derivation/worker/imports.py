"""Make what an environment imports as it runs be what the user's process would give it."""

import builtins
import importlib
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from tabgym.compiler.introspection.ownership import is_installed, package_of
from tabgym.derivation.chance.global_sources import Exploring, on_the_calendar
from tabgym.derivation.state.origins import Origin
from tabgym.derivation.state.untouchable import Underivable, advice_to_trust
from tabgym.derivation.users_line import users_line
from tabgym.derivation.worker.isolation import Isolation
from tabgym.derivation.worker.unpacking import library


class Wanted(BaseException):
    """The environment imports a module of the user's, which must first be made part of it."""


class Imports:
    """Oversees the worker's imports for the whole of its life.

    Attributes:
        wanted: The modules that the job has asked for, which survives even a bare `except:`.
    """

    def __init__(self, isolation: Isolation) -> None:
        self._isolation, self._is_fetching = isolation, False
        self.wanted: list[str] = []
        self._theirs: set[str] = set()
        # A module that is let go of would have its objects tidy up.
        self._kept = [sys.modules["__main__"]]
        self._main = sys.modules["__main__"] = ModuleType("__main__")
        vars(self._main)["__getattr__"] = self._ask_for_main
        isolation.divert(builtins, "__import__", self._import)
        isolation.divert(importlib, "import_module", self._import_module)
        sys.meta_path.insert(0, self)

    def begin(self, theirs: set[str]) -> None:
        """Start on a job, whose user has loaded these modules of their own."""
        self.wanted, self._theirs = [], theirs
        # A fork has the user's modules, but the job brings its own copies.
        self._kept += map(sys.modules.pop, self.new_modules())

    def end(self) -> None:
        """Drop the modules that the job has brought in."""
        for name in self.new_modules():
            del sys.modules[name]
        sys.modules["__main__"] = self._main

    def new_modules(self) -> list[str]:
        """The modules of the user's that the job has brought in."""
        return sorted(sys.modules.keys() & (self._theirs | self._isolation.fetched) - {"__main__"})

    def fetch(self, name: str) -> None:
        """Import a module of the user's that they have not loaded themselves."""
        self._is_fetching = True
        try:
            names = vars(importlib.import_module(name))
            names.update({name: on_the_calendar(value) for name, value in names.items()})
        finally:
            self._is_fetching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """As the first finder of modules, stop at one of the user's."""
        isolation = self._isolation
        if not isolation.origins:
            return
        if name not in self._theirs:
            if (spec := PathFinder.find_spec(name, path)) is None and isolation.imports == 1:
                # It matters that there is no such module.
                isolation.note_files(*(Path(folder, f"{name}.py") for folder in path or sys.path))
            if not (spec and spec.origin):
                return
            if is_installed(spec.origin) and package_of(name) not in self._theirs:
                return
            isolation.note_files(spec.origin)
            if self._is_fetching:
                isolation.fetched.add(name)
                return
        self.wanted.append(name)
        raise Wanted(name)

    def _ask_for_main(self, name: str) -> None:
        if not name.startswith("__") and not self._isolation.is_excused():
            self.find_spec("__main__")
        raise AttributeError(name)

    def _import(self, real: Any, name: str, globals: Any = None, *rest: Any, **named: Any) -> Any:
        """Give the environment's own code no more of a library than it would have been sent."""
        origins, importer = self._isolation.origins, (globals or {}).get("__name__")
        module = self._loaded(real, name, globals, *rest, **named)
        if not (origins and importer and origins.of_module(importer) is Origin.OWN):
            return module
        is_barred = origins.of(module) is Origin.BARRED
        return library(module.__name__, Origin.BARRED) if is_barred else on_the_calendar(module)

    def _import_module(self, real: Any, name: str, package: str | None = None) -> Any:
        """This is how pandas finds the native code that writes a file."""
        origins, module = self._isolation.origins, self._loaded(real, name, package)
        if origins and origins.of(module) is Origin.BARRED and not self._isolation.is_excused():
            use = f"{users_line()} uses {name}, which is not known to be pure"
            raise Underivable(use + advice_to_trust(package_of(name)))
        return module

    def _loaded(self, load: Any, *arguments: Any, **named: Any) -> Any:
        """What a module draws as it is imported is not the environment's doing."""
        stand_ins, Exploring.stand_ins = Exploring.stand_ins, None
        self._isolation.imports += 1
        try:
            return load(*arguments, **named)
        finally:
            self._isolation.imports -= 1
            Exploring.stand_ins = stand_ins
