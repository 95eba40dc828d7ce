"""Notice the files and environment variables that a user's code reads, so that an edit is seen."""

import functools
import hashlib
import json
import os
import sys
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from tabgym.compiler.introspection.ownership import is_installed
from tabgym.experiments.folder_names import INPUTS
from tabgym.experiments.folders.folder import DifferentExperimentError
from tabgym.support.files import refusing_damage, replacing
from tabgym.support.user_code import is_environment

T = TypeVar("T")
# For each path as it was opened, whether it was only read. What a run writes is no input to it.
Opened = dict[str, bool]

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# A variable is recorded as a path that begins with this.
_VARIABLE = "the environment variable "
_MAPPING = ("os", "collections.abc", "_collections_abc")
_DEVICES = ("/dev/", "/proc/", "/sys/")
# These modules read code and caches of their own accord.
_LOADERS = ("importlib._bootstrap", "importlib.metadata", "linecache", "tabgym.compiler", "numba")
_opened: ContextVar[Opened | None] = ContextVar("opened", default=None)


def watching(job: Callable[[], T]) -> tuple[T, Opened]:
    """Call `job`, and return its result with the files that it opened."""
    _listen()
    opened: Opened = {}
    token = _opened.set(opened)
    try:
        return job(), opened
    finally:
        _opened.reset(token)


class InputFiles:
    """A folder's record of the files that its runs read: a digest of each, or None for outputs."""

    def __init__(self, folder: Path, opened: Opened) -> None:
        """Refuse the folder if an input has changed. `opened` is from building one run anew."""
        self.path = folder / INPUTS
        self.digests: dict[str, str | None] = {}
        if self.path.exists():
            with refusing_damage(self.path):
                self.digests = dict(json.loads(self.path.read_bytes()))
            if changed := self._changed(opened):
                raise DifferentExperimentError(folder, f"contents of {', '.join(changed)}")

    def note(self, opened: Opened) -> None:
        """Add files to the record. One that exists only on another machine is passed over."""
        news = {
            path: _digest(path) if is_input else None
            for path, is_input in opened.items()
            if (path not in self.digests or (self.digests[path] and not is_input))
            and (path.startswith(_VARIABLE) or Path(path).is_file())
        }
        if news or not self.path.exists():
            self.digests |= news
            with replacing(self.path) as file:
                file.write(json.dumps(self.digests, indent=1).encode())

    def _changed(self, opened: Opened) -> list[str]:
        saved = {path: digest for path, digest in self.digests.items() if digest}
        new = {
            p: _digest(p) for p, is_input in opened.items() if is_input and p not in self.digests
        }
        # A file that has only moved is found again among the new ones.
        changed = [
            path
            for path, digest in saved.items()
            if digest != _digest(path)
            if path.startswith(_VARIABLE) or Path(path).exists() or digest not in new.values()
        ]
        # A cache in memory may have hidden a file from the record. It passes if it is older than
        # the record and takes the place of no other.
        is_replacing, written = (
            any(not x.startswith(_VARIABLE) for x in saved.keys() - opened.keys()),
            self.path.stat().st_mtime,
        )
        return changed + [
            path
            for path, digest in new.items()
            if digest not in (None, *saved.values())
            and not path.startswith(_VARIABLE)
            and (is_replacing or Path(path).stat().st_mtime > written)
        ]


def _digest(path: str) -> str | None:
    if path.startswith(_VARIABLE):
        value = os.environ.get(path.removeprefix(_VARIABLE))
        return hashlib.sha256(ascii(value).encode()).hexdigest()
    if not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _listen() -> None:
    """An audit hook cannot be removed, so a process gets just one."""
    sys.addaudithook(_hear)
    os.environ.__class__ = _Variables


class _Variables(os._Environ):  # type: ignore[type-arg]
    """Python announces no read of a variable, so this class does."""

    def __getitem__(self, name: str) -> Any:
        if (opened := _opened.get()) is not None:
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
            reader = next(x for x in frames if x.f_globals.get("__name__") not in _MAPPING)
            is_envs = is_environment(reader.f_locals.get("self"))
            if is_envs or not is_installed(reader.f_code.co_filename):
                opened[_VARIABLE + name] = True
        return super().__getitem__(name)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename") or (opened := _opened.get()) is None:
        return
    file = arguments[0] if event == "open" else arguments[1]
    if isinstance(file, int) or _is_loading(sys._getframe(1)):
        return
    path = os.fsdecode(file)
    if not (is_installed(path) or path.startswith(_DEVICES)):
        is_input = event == "open" and not arguments[2] & _WRITING
        opened[path] = is_input and opened.get(path, True)


def _is_loading(frame: FrameType | None) -> bool:
    while frame and frame.f_code is not watching.__code__:
        if str(frame.f_globals.get("__name__")).startswith(_LOADERS):
            return True
        frame = frame.f_back
    return False
