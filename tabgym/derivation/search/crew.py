"""Share work among forks of the worker, which have the environment and all that is known of it."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import Any

from tabgym.derivation.search.limits import Timer
from tabgym.derivation.state.references import References

# Work is shared once it has taken this long, in parts of about so long.
_ALONE_SECONDS, _PART_SECONDS, _LEAST_SECONDS = 0.1, 0.1, 0.0005
_MOST_CORES = 8


class Crew:
    """Does lists of tasks in parts. Only on Linux is a fork safe, so elsewhere it does them all.

    A fork's result counts only if its part went without incident and taught it nothing. Otherwise
    the part is done again here, so errors and lessons come as they would with no forks.

    Args:
        references: Pickles the tasks and the results.
        timer: Keeps the time limit.
        learned: Gives a value that changes with each lesson.
    """

    def __init__(self, references: References, timer: Timer, learned: Callable[[], Any]) -> None:
        self._references, self._timer, self._learned = references, timer, learned
        self._forks: list[_Fork] = []
        self._known: Any = None
        self._began, self._paces = monotonic(), dict[Any, float]()
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
        self._helpers = min(cores, _MOST_CORES) - 1

    def do(self, job: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[tuple[Any, Any, Any]]:
        """Yield each part of the tasks in order, `job(part)`, and its fork or None."""
        done = 0
        while done < len(tasks):
            pace, left = self._paces.get(job, _PART_SECONDS), len(tasks) - done
            forks = self._ready(job) if left > 1 and left * pace > _LEAST_SECONDS else []
            size = min(-(-left // (len(forks) + 1)), int(_PART_SECONDS / pace) + 1)
            own, *others = (
                tasks[at : at + size] for at in range(done, len(tasks), size)[: len(forks) + 1]
            )
            for fork, part in zip(forks, others, strict=False):
                fork.send(self._references.dumps(part))
            began = monotonic()
            result = job(own)
            self._paces[job] = max((monotonic() - began) / len(own), pace / 4, 1e-7)
            yield own, result, None
            for fork, part in zip(forks, others, strict=False):
                if answer := fork.receive():
                    yield part, self._references.loads(answer), fork
                else:
                    self._known = None
                    yield part, job(part), None
            done += len(own) + sum(map(len, others))

    def close(self) -> None:
        """End the forks."""
        while self._forks:
            self._forks.pop().end()

    def _ready(self, job: Callable[[Any], Any]) -> "list[_Fork]":
        if monotonic() - self._began < _ALONE_SECONDS:
            return []
        if self._known != (known := (job, self._learned())):
            self.close()

            def serve(request: bytes) -> bytes | None:
                self._timer.report = lambda _: None
                result = job(self._references.loads(request))
                return self._references.dumps(result) if known[1] == self._learned() else None

            self._known, self._forks = known, [_Fork(serve) for _ in range(self._helpers)]
        return self._forks


class _Fork:
    def __init__(self, serve: Callable[[bytes], bytes | None]) -> None:
        down, up = os.pipe(), os.pipe()
        self._pid = os.fork()
        ends = (up[0], down[1]) if self._pid else (down[0], up[1])
        for end in {*down, *up} - {*ends}:
            os.close(end)
        self._reader, self._writer = os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb")
        if not self._pid:
            try:
                while answer := serve(pickle.load(self._reader)):
                    self.send(answer)
            finally:
                os._exit(0)

    def send(self, data: bytes) -> None:
        pickle.dump(data, self._writer)
        self._writer.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self._reader)
        except (EOFError, pickle.UnpicklingError):
            return None

    def end(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self._reader.close()
        self._writer.close()
