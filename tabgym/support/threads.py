"""Share work among the cores. The caller fixes the pieces, so no result depends on their number."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

MOST_THREADS = 8
Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_threads(function: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Apply a function that releases the GIL to each piece."""
    waiting, results = deque(enumerate(pieces)), {}

    def work() -> None:
        while True:
            try:
                index, piece = waiting.popleft()
            except IndexError:
                return
            results[index] = function(piece)

    # The caller works too, so on a busy machine it never waits for a thread to start. The context
    # carries NumPy's settings for floating-point errors.
    spare = min(usable_cores(), len(pieces), MOST_THREADS) - 1
    helpers = [_pool(os.getpid()).submit(copy_context().run, work) for _ in range(spare)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(pieces))]


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked one inherits no threads."""
    return ThreadPoolExecutor(MOST_THREADS, "tabgym")
