"""Keep an environment's side effects from happening while its code is explored."""

import builtins
import gc
import io
import logging
import os
import socket
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tabgym.derivation.users_line import users_line
from tabgym.support.rng import undoing_draws

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_SKIPPED: tuple[tuple[Any, str], ...] = ((time, "sleep"), (os, "mkdir"), (os, "makedirs"))
_REFUSED: tuple[tuple[Any, str], ...] = (
    *((os, name) for name in ("remove", "unlink", "rmdir", "rename", "replace", "system")),
    (os, "putenv"),
    *((socket.socket, name) for name in ("connect", "sendto")),
    (subprocess.Popen, "__init__"),
    (threading.Thread, "start"),
    (builtins, "input"),
)


class Underivable(BaseException):
    """A reason why there is no model, raised where the environment might catch an error."""


class Untouchable:
    """Takes the place of an object whose state cannot be saved, and refuses any use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Underivable(f"{self._name}, whose state cannot be saved, and {users_line()} uses it")

    __getattr__ = __call__ = __next__ = __iter__ = __getitem__ = __setitem__ = _refuse
    __enter__ = __exit__ = __len__ = __contains__ = _refuse

    def __bool__(self) -> bool:
        return True


class Sink(io.StringIO):
    """A file that forgets what is written to it."""

    def write(self, text: Any) -> int:
        """Discard the text."""
        return len(text)


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set an attribute of a module or a class for a while."""
    had, original = name in vars(owner), getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if had:
            setattr(owner, name, original)
        else:
            delattr(owner, name)


@contextmanager
def isolated() -> Iterator[None]:
    """Silence this thread, keep it from files and the network, and restore shared generators."""
    thread = threading.get_ident()

    def divert(owner: Any, name: str, substitute: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            is_ours = threading.get_ident() == thread
            return (substitute if is_ours else original)(*arguments, **keywords)

        stack.enter_context(replaced(owner, name, call))

    with undoing_draws(), ExitStack() as stack:
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        # The search keeps most of what it makes, so frequent collections would find nothing.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        for name in ("stdout", "stderr"):
            stack.enter_context(replaced(sys, name, _Muted(getattr(sys, name), thread)))
        files = _Files()
        divert(builtins, "open", files.open)
        divert(io, "open", files.open)
        divert(os, "open", files.open_descriptor)
        for owner, name in _SKIPPED:
            divert(owner, name, lambda *_, **__: None)
        for owner, name in _REFUSED:
            divert(owner, name, _refuse_side_effect)
        yield


def _refuse_side_effect(*_: Any, **__: Any) -> NoReturn:
    raise Underivable(f"{users_line()} reaches outside the environment, which cannot be undone")


class _Muted:
    def __init__(self, stream: Any, thread: int) -> None:
        self._stream, self._sink, self._thread = stream, Sink(), thread

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sink if threading.get_ident() == self._thread else self._stream, name)


class _Files:
    """Sends writes nowhere. A file that is both written and read is state, and is refused."""

    def __init__(self) -> None:
        self._open, self._open_descriptor = builtins.open, os.open
        self._is_written: dict[str, bool] = {}

    def open(self, file: Any, mode: str = "r", *rest: Any, **keywords: Any) -> Any:
        """Stand in for the built-in `open`."""
        if not isinstance(file, int) and self._note(file, bool(set(mode) & set("wax+"))):
            file, mode = os.devnull, mode.replace("x", "w")
        return self._open(file, mode, *rest, **keywords)

    def open_descriptor(self, path: Any, flags: int, *rest: Any, **keywords: Any) -> int:
        """Stand in for `os.open`."""
        if self._note(path, bool(flags & _WRITING)):
            return self._open_descriptor(os.devnull, os.O_RDWR)
        return self._open_descriptor(path, flags, *rest, **keywords)

    def _note(self, path: Any, is_written: bool) -> bool:
        name = str(Path(os.fsdecode(path)).absolute())
        if self._is_written.setdefault(name, is_written) != is_written:
            raise Underivable(f"{users_line()} keeps state in the file {name}")
        return is_written
