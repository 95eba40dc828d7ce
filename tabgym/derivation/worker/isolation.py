"""Keep an environment's effects inside the worker, and note what it reads from outside."""

import builtins
import importlib
import io
import logging
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from tabgym.compiler.introspection.ownership import is_installed, package_of
from tabgym.derivation.chance.global_sources import Exploring, on_the_calendar
from tabgym.derivation.state.origins import Origin, Origins
from tabgym.derivation.state.untouchable import Underivable, advice_to_trust
from tabgym.derivation.users_line import users_line
from tabgym.derivation.worker.inputs import Inputs, impression_of
from tabgym.derivation.worker.unpacking import library

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# Python announces all that it does outside, and these are its announcements of anything else.
_INSIDE = """array code compile cpython exec function gc glob import marshal object pathlib pickle
    sys time builtins.id os.walk"""
_LOADERS = (
    "importlib._bootstrap",
    "tabgym.compiler",
    "tabgym.derivation.state.origins",
)
_READING = ("open", "os.listdir", "os.scandir")


class Wanted(BaseException):
    """The environment imports a module of the user's, which must first be made part of it."""


class Isolation:
    """Guards the worker for the whole of its life. Between jobs it lets everything through.

    Attributes:
        inputs: What the present job has read.
        wanted: The modules that it has asked for, which survives even a bare `except:`.
    """

    def __init__(self) -> None:
        self.origins: Origins | None = None
        self.inputs: Inputs = {}
        self.wanted: list[str] = []
        self._is_written: dict[Any, bool] = {}
        self._theirs: set[str] = set()
        self._dropped: list[Any] = []
        self._imports, self._is_busy, self._is_fetching = 0, False, False
        self._real_main, self._main = sys.modules["__main__"], ModuleType("__main__")
        vars(self._main)["__getattr__"] = self._ask_for_main
        sys.modules["__main__"] = self._main
        logging.disable()
        warnings.simplefilter("ignore")
        self._divert(builtins, "open", self._open)
        self._divert(os, "open", self._open_descriptor)
        for name in ("stat", "lstat", "access"):
            self._divert(os, name, self._stat)
        # On Windows these do not call `stat`.
        for name in ("exists", "lexists", "isfile", "isdir"):
            self._divert(os.path, name, self._stat)
        for name in {"mkfifo", "mknod"} & vars(os).keys():
            self._divert(os, name, lambda real, *_, **__: self._hear(real.__name__, ()))
        self._divert(builtins, "__import__", self._import)
        self._divert(importlib, "import_module", self._import_module)
        for owner, name in ((time, "sleep"), (os, "mkdir"), (os, "fsync")):
            self._divert(owner, name, self._skip)
        setattr(io, "open", builtins.open)  # noqa: B010
        sys.meta_path.insert(0, self)
        inside = set(_INSIDE.split())

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event not in inside:
                if package_of(event) in inside:
                    inside.add(event)
                elif self.origins and not self._is_busy:
                    self._hear(event, arguments)

        sys.addaudithook(hear)

    def begin(self, origins: Origins, theirs: set[str]) -> None:
        """Guard a job, whose user has loaded these modules of their own."""
        self.inputs, self.wanted, self._is_written = {}, [], {}
        self.origins, self._theirs = origins, theirs
        # A fork has the user's modules, but the job brings its own copies.
        self._dropped += [
            sys.modules.pop(name) for name in sys.modules.keys() & theirs - {"__main__"}
        ]
        self._fetched = set[str]()
        Underivable.raised.clear()

    def forget_modules(self) -> None:
        """Drop those that the job has brought in."""
        for name in self.new_modules():
            del sys.modules[name]
        sys.modules["__main__"] = self._main

    def acts_outside(self) -> bool:
        """Whether the job has written a file, or has been stopped from doing anything."""
        return bool(Underivable.raised) or any(self._is_written.values())

    def new_modules(self) -> list[str]:
        """The modules of the user's that this job has brought in."""
        names = sys.modules.keys() & (self._theirs | self._fetched)
        return sorted(names - {"__main__"})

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
        if not self.origins:
            return
        if name not in self._theirs:
            if (spec := PathFinder.find_spec(name, path)) is None and self._imports == 1:
                # It matters that there is no such module.
                self._note_files(*(Path(folder, f"{name}.py") for folder in path or sys.path))
            if not (spec and spec.origin):
                return
            if is_installed(spec.origin) and package_of(name) not in self._theirs:
                return
            self._note_files(spec.origin)
            if self._is_fetching:
                self._fetched.add(name)
                return
        self.wanted.append(name)
        raise Wanted(name)

    def _ask_for_main(self, name: str) -> None:
        if self.origins and not name.startswith("__") and not self._is_excused():
            self.find_spec("__main__")
        raise AttributeError(name)

    def _divert(self, owner: Any, name: str, substitute: Callable[..., Any]) -> None:
        real = getattr(owner, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            if self.origins and not self._is_busy:
                return substitute(real, *arguments, **keywords)
            return real(*arguments, **keywords)

        setattr(owner, name, call)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READING and not (event == "open" and arguments[2] & _WRITING):
            self._note_input("." if arguments[0] is None else arguments[0])
            self._note_use(arguments[0] or ".", is_written=False)
        elif not (
            event == "open" and (arguments[0] == os.devnull or type(arguments[0]) is int)
        ) and not self._is_excused(event):
            raise Underivable(f"{users_line()} reaches outside the environment, by {event}")

    def _is_excused(self, event: str = "") -> bool:
        """Whether it is our own doing, a library's as it is imported, or that of trusted code."""
        assert self.origins
        # With its own frame among them, all would outlive their calls, and keep pipes open.
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
        names = [str(frame.f_globals.get("__name__")) for frame in frames]
        caller = next(name for name in names if name != __name__)
        if caller.startswith("tabgym.derivation") or not self.origins.trust.isdisjoint(
            map(package_of, (*names, event))
        ):
            return True
        importing = next((x.f_code for x in frames if x.f_code.co_name == "<module>"), None)
        return bool(self._imports and importing and is_installed(importing.co_filename))

    def _note_input(self, file: Any) -> None:
        if type(file) is not int and _absolute(file) not in self.inputs and not self._is_loading():
            self._note_files(file)

    def _note_files(self, *files: Any) -> None:
        self._is_busy = True
        try:
            self.inputs |= {path: impression_of(path) for path in map(_absolute, files)}
        finally:
            self._is_busy = False

    def _is_loading(self) -> bool:
        """Whether what is read now is only code, for an import or for our own study."""
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            if frame.f_code.co_name == "<module>":
                return bool(self._imports) and frame.f_globals.get("__name__") not in self._fetched
            if str(frame.f_globals.get("__name__")).startswith(_LOADERS):
                return True
        return False

    def _note_use(self, file: Any, is_written: bool) -> None:
        path = file if type(file) is int else _absolute(file)
        if self._is_written.setdefault(path, is_written) != is_written:
            raise Underivable(f"{users_line()} keeps state in the file {path}")

    def _is_sent_nowhere(self, file: Any) -> bool:
        if type(file) is int or self._is_excused():
            return False
        self._note_use(file, is_written=True)
        return True

    def _open(self, real: Any, file: Any, mode: str = "r", *rest: Any, **keywords: Any) -> Any:
        if not set(mode).isdisjoint("wax+") and self._is_sent_nowhere(file):
            if "+" in mode and "w" not in mode:
                self._note_use(file, is_written=False)
            file, mode = os.devnull, mode.replace("x", "w")
        return real(file, mode, *rest, **keywords)

    def _open_descriptor(
        self, real: Any, path: Any, flags: int, *rest: Any, **keywords: Any
    ) -> Any:
        if flags & _WRITING and self._is_sent_nowhere(path):
            return real(os.devnull, os.O_RDWR)
        return real(path, flags, *rest, **keywords)

    def _stat(self, real: Any, path: Any, *rest: Any, **keywords: Any) -> Any:
        self._note_input(path)
        if (
            not Exploring.stand_ins
            and type(path) is not int
            and self._is_written.get(_absolute(path))
        ):
            # The check gets the other answer, so it fails if a file's being there is state.
            path = sys.executable + ".not" if self.inputs.get(_absolute(path)) else sys.executable
        return real(path, *rest, **keywords)

    def _skip(self, real: Any, *arguments: Any, **keywords: Any) -> Any:
        return real(*arguments, **keywords) if self._is_excused() else None

    def _import(
        self,
        real: Any,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> Any:
        """Give the environment's own code no more of a library than it would have been sent."""
        assert self.origins
        importer = (globals or {}).get("__name__")
        is_own = importer and self.origins.of_module(importer) is Origin.OWN
        module = self._loaded(real, name, globals, locals, fromlist, level)
        if is_own and self.origins.of(module) is Origin.BARRED:
            return library(module.__name__, Origin.BARRED)
        return on_the_calendar(module) if is_own else module

    def _import_module(self, real: Any, name: str, package: str | None = None) -> Any:
        """This is how pandas finds the native code that writes a file."""
        assert self.origins
        module = self._loaded(real, name, package)
        if self.origins.of(module) is Origin.BARRED and not self._is_excused():
            raise Underivable(
                f"{users_line()} uses {name}, which is not known to be pure"
                + advice_to_trust(package_of(name))
            )
        return module

    def _loaded(self, load: Any, *arguments: Any) -> Any:
        """What a module draws as it is imported is not the environment's doing."""
        stand_ins, Exploring.stand_ins = Exploring.stand_ins, None
        self._imports += 1
        try:
            return load(*arguments)
        finally:
            self._imports -= 1
            Exploring.stand_ins = stand_ins


def _absolute(file: Any) -> str:
    return str(Path(os.fsdecode(file)).absolute())
