"""Start the worker, give it a job, and end it if that does not end by itself."""

import atexit
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any

from tabgym.derivation.search.limits import MAX_SECONDS, out_of_time
from tabgym.derivation.worker.forking import Fork
from tabgym.derivation.worker.jobs import Job
from tabgym.errors import NoModelError

_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from tabgym.derivation.worker.serving import main; main({})"
)
# The worker keeps the time itself, and can say why it ran out, unless a step never returns.
_GRACE_SECONDS = 0.5
_DELAY_SECONDS = 1.0


class Worker:
    """A process that derives models. It is not of `multiprocessing`, so a daemon may have one."""

    _idle: "list[Worker]" = []  # noqa: RUF012

    def __init__(self, is_fork: bool = False) -> None:
        self._owner = os.getpid()
        self._process: Any = Fork() if is_fork else _spawned()
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @classmethod
    def hire(cls) -> "Worker":
        """Return one that is idle, or else start one."""
        with suppress(IndexError):
            while True:
                worker = cls._idle.pop()
                if worker._owner == os.getpid():
                    if worker._process.poll() is None:
                        return worker
                    worker._process.stdin.close()
        return cls()

    def release(self) -> None:
        """Keep it for the next job."""
        self._idle.append(self)

    def end(self) -> None:
        """End it and its forks at once."""
        with suppress(OSError):
            if sys.platform != "win32":
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def ask(self, job: Job, progress: bool | None) -> tuple[str, Any]:
        """Return the worker's reply to a job. Its seconds begin once the environment is loaded."""
        with suppress(OSError):  # A worker that has died says so in its reply.
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
        deadline, states = time.monotonic() + MAX_SECONDS, None
        with closing(_ProgressLine(progress)) as line:
            while time.monotonic() < deadline:
                # On Windows, only a short wait lets Ctrl-C through.
                with suppress(queue.Empty):
                    kind, value = self._replies.get(timeout=0.1)
                    if kind != "progress":
                        return kind, value
                    if states is None:
                        deadline = time.monotonic() + job.seconds + _GRACE_SECONDS
                    line.show(states := value)
        raise out_of_time(job.seconds, states or 0)

    def _listen(self) -> None:
        stream = self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError), stream:
            while True:
                self._replies.put(pickle.load(stream))
        error = NoModelError(f"the process that ran it ended, with code {self._process.wait()}")
        self._replies.put(("refused", error))


def _spawned() -> "subprocess.Popen[bytes]":
    settings = {"OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg", "PYTHONWARNINGS": "ignore"}
    # In a group of its own, it can be ended together with its forks.
    return subprocess.Popen(
        [sys.executable, "-c", _START.format(os.getpid()), *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | settings,
        start_new_session=True,
    )


@atexit.register
def _end_idle_workers() -> None:
    for worker in Worker._idle:
        if worker._owner == os.getpid():
            worker.end()


class _ProgressLine:
    """Shows progress on a terminal once the job has proved long."""

    def __init__(self, progress: bool | None) -> None:
        self._began, self._stream, self._width = time.monotonic(), sys.stderr, 0
        is_shown = progress is None and sys.stderr and sys.stderr.isatty()
        self._delay = 0 if progress else _DELAY_SECONDS if is_shown else math.inf

    def show(self, states: int) -> None:
        if (seconds := time.monotonic() - self._began) >= self._delay:
            self._write(f"Deriving a model: {states:,} states in {seconds:.0f} s")

    def close(self) -> None:
        if self._width:
            self._write("")

    def _write(self, text: str) -> None:
        self._stream.write(text.ljust(self._width) + "\r")
        self._stream.flush()
        self._width = len(text)
