"""Keep an environment's effects inside the worker, and note what it reads from outside."""

import builtins
import io
import logging
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tabgym.compiler.introspection.ownership import is_installed, package_of
from tabgym.derivation.chance.global_sources import Exploring
from tabgym.derivation.state.origins import Origins
from tabgym.derivation.state.untouchable import Underivable
from tabgym.derivation.users_line import users_line
from tabgym.derivation.worker.inputs import Inputs, impression_of

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# Python announces all that it does outside, and these are its announcements of anything else.
_INSIDE = """array code compile cpython exec function gc glob import marshal object pathlib pickle
    sys time builtins.id os.walk"""
_LOADERS = (
    "importlib._bootstrap",
    "tabgym.compiler",
    "tabgym.derivation.state.origins",
)
_GUARDS = (__name__, f"{__package__}.imports")
_READING = ("open", "os.listdir", "os.scandir")


class Isolation:
    """Guards the worker for the whole of its life. Between jobs it lets everything through.

    Attributes:
        inputs: What the present job has read.
        origins: Those of the present job, or None between jobs.
        imports: How many imports are under way.
        fetched: The user's modules that it has read from their files.
    """

    def __init__(self) -> None:
        self.origins: Origins | None = None
        self.inputs: Inputs = {}
        self.fetched: set[str] = set()
        self._is_written: dict[Any, bool] = {}
        self.imports, self._is_busy = 0, False
        logging.disable()
        warnings.simplefilter("ignore")
        self.divert(builtins, "open", self._open)
        self.divert(os, "open", self._open_descriptor)
        for name in ("stat", "lstat", "access"):
            self.divert(os, name, self._stat)
        # On Windows these do not call `stat`.
        for name in ("exists", "lexists", "isfile", "isdir"):
            self.divert(os.path, name, self._stat)
        for name in {"mkfifo", "mknod"} & vars(os).keys():
            self.divert(os, name, lambda real, *_, **__: self._hear(real.__name__, ()))
        for owner, name in ((time, "sleep"), (os, "mkdir"), (os, "fsync")):
            self.divert(owner, name, self._skip)
        setattr(io, "open", builtins.open)  # noqa: B010
        inside = set(_INSIDE.split())

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event not in inside:
                if package_of(event) in inside:
                    inside.add(event)
                elif self.origins and not self._is_busy:
                    self._hear(event, arguments)

        sys.addaudithook(hear)

    def begin(self, origins: Origins) -> None:
        """Guard a job."""
        self.origins, self.inputs, self.fetched, self._is_written = origins, {}, set(), {}
        Underivable.raised.clear()

    def acts_outside(self) -> bool:
        """Whether the job has written a file, or has been stopped from doing anything."""
        return bool(Underivable.raised) or any(self._is_written.values())

    def divert(self, owner: Any, name: str, substitute: Callable[..., Any]) -> None:
        """In a job, send calls of a function to a substitute, which is given the real one."""
        real = getattr(owner, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            if self.origins and not self._is_busy:
                return substitute(real, *arguments, **keywords)
            return real(*arguments, **keywords)

        setattr(owner, name, call)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READING and not (event == "open" and arguments[2] & _WRITING):
            file = "." if arguments[0] is None else arguments[0]
            self._note_input(file)
            self._note_use(file, is_written=False)
            return
        leads_nowhere = event == "open" and (
            arguments[0] == os.devnull or type(arguments[0]) is int
        )
        if not (leads_nowhere or self.is_excused(event)):
            raise Underivable(f"{users_line()} reaches outside the environment, by {event}")

    def is_excused(self, event: str = "") -> bool:
        """Whether it is our own doing, a library's as it is imported, or that of trusted code."""
        if self.origins is None:
            return True
        # With its own frame among them, all would outlive their calls, and keep pipes open.
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
        names = [str(frame.f_globals.get("__name__")) for frame in frames]
        caller = next(name for name in names if name not in _GUARDS)
        is_trusted = not self.origins.trust.isdisjoint(map(package_of, (*names, event)))
        if is_trusted or caller.startswith("tabgym.derivation"):
            return True
        importing = next((x.f_code for x in frames if x.f_code.co_name == "<module>"), None)
        return bool(self.imports and importing and is_installed(importing.co_filename))

    def _note_input(self, file: Any) -> None:
        if type(file) is not int and _absolute(file) not in self.inputs and not self._is_loading():
            self.note_files(file)

    def note_files(self, *files: Any) -> None:
        """Count these among the inputs."""
        self._is_busy = True
        try:
            self.inputs |= {path: impression_of(path) for path in map(_absolute, files)}
        finally:
            self._is_busy = False

    def _is_loading(self) -> bool:
        """Whether what is read now is only code, for an import or for our own study."""
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            if frame.f_code.co_name == "<module>":
                return bool(self.imports) and frame.f_globals.get("__name__") not in self.fetched
            if str(frame.f_globals.get("__name__")).startswith(_LOADERS):
                return True
        return False

    def _note_use(self, file: Any, is_written: bool) -> None:
        path = file if type(file) is int else _absolute(file)
        if self._is_written.setdefault(path, is_written) != is_written:
            raise Underivable(f"{users_line()} keeps state in the file {path}")

    def _is_sent_nowhere(self, file: Any) -> bool:
        if type(file) is int or self.is_excused():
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
        is_written = type(path) is not int and self._is_written.get(_absolute(path))
        if is_written and not Exploring.stand_ins:
            # The check gets the other answer, so it fails if a file's being there is state.
            path = sys.executable + ".not" if self.inputs.get(_absolute(path)) else sys.executable
        return real(path, *rest, **keywords)

    def _skip(self, real: Any, *arguments: Any, **keywords: Any) -> Any:
        return real(*arguments, **keywords) if self.is_excused() else None


def _absolute(file: Any) -> str:
    return str(Path(os.fsdecode(file)).absolute())
