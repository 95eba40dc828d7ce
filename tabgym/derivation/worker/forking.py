"""A worker for one job, forked from the user's process so that it hashes text as that does.

Each run of Python hashes text its own way, which decides the order of a set, and cannot be told to
take another's. A fork has all that the user's process has, so it is made only if that may matter.
"""

import gc
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from types import CodeType
from typing import NoReturn

from tabgym.compiler.introspection.bytecode import has_instruction, names_mentioned, nested_code
from tabgym.derivation.state.heap import Heap
from tabgym.derivation.worker.serving import main

_HASHING = {"hash", "set", "frozenset", "keys"}


def needs_fork(heap: Heap) -> bool:
    """Whether a fork is safe here, and an environment may make a set or use a hash."""
    if sys.platform != "linux" or not sys.flags.hash_randomization:
        return False
    return bool(heap.sets) or any(map(_hashes, heap.own_code))


def _hashes(code: CodeType) -> bool:
    if has_instruction(code, "BUILD_SET") or not _HASHING.isdisjoint(names_mentioned(code)):
        return True
    return any(frozenset in map(type, inner.co_consts) for inner in nested_code(code))


class Fork:
    """As much of a `subprocess.Popen` as a `Worker` needs."""

    def __init__(self) -> None:
        down, up, parent = os.pipe(), os.pipe(), os.getpid()
        # It takes none of the locks that the user's other threads may hold.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.pid = os.fork()
        if not self.pid:
            _serve(down[0], up[1], parent)
        os.close(down[0])
        os.close(up[1])
        self.stdin, self.stdout = os.fdopen(down[1], "wb"), os.fdopen(up[0], "rb")
        self._code: int | None = None
        self._lock = threading.Lock()

    def kill(self) -> None:
        """End it, if it has not ended."""
        if self._code is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> int | None:
        """Wait for it to end, and return its code."""
        with self._lock, suppress(ChildProcessError):
            if self._code is None:
                self._code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._code


def _serve(reading: int, writing: int, parent: int) -> NoReturn:
    """Let go of all that is the user's, without running any of it, and be a worker."""
    try:
        gc.freeze()
        os.setsid()
        sys.settrace(None)
        sys.setprofile(None)
        signal.set_wakeup_fd(-1)
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(reading, 0)
        os.dup2(writing, 1)
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, nowhere}:  # noqa: PTH208
            os.dup2(nowhere, descriptor)
        _kept = sys.stdin, sys.stdout, sys.stderr
        sys.stdin = sys.stdout = sys.stderr = os.fdopen(nowhere, "w")
        main(parent)
    finally:
        os._exit(1)
