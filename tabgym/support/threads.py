"""Share work among the cores. The caller fixes the pieces, so no result depends on their number."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_threads(function: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Apply a function that releases the GIL to each piece. It must not call `in_threads`."""
    if len(pieces) < 2 or usable_cores() < 2:
        return [function(piece) for piece in pieces]
    # The context carries NumPy's settings for floating-point errors.
    jobs = [_pool(os.getpid()).submit(copy_context().run, function, piece) for piece in pieces]
    return [job.result() for job in jobs]


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked one inherits no threads."""
    return ThreadPoolExecutor(min(usable_cores(), 8), "tabgym")
