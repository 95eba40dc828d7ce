"""The progress bar of a long solve, to which any method or criterion may report."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tabgym.support.progress import progress_bar

_STEPS = 1000
_listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


@contextmanager
def showing_progress(show: bool | None) -> Iterator[None]:
    """Show what is reported inside the block. The bar never moves back."""
    with progress_bar("Solving", _STEPS, show) as update:
        most = 0.0

        def listen(share: float) -> None:
            nonlocal most
            most = min(max(most, share), 1.0)
            update(int(most * _STEPS))

        token = _listener.set(listen)
        try:
            yield
            if show:
                listen(1.0)
        finally:
            _listener.reset(token)


def report_progress(share: float) -> None:
    """Say what share of the work is done, from 0 to 1."""
    if listen := _listener.get():
        listen(share)


def report_error(error: float, first: float, goal: float) -> None:
    """Report the share of its digits that an error has lost on its way from `first` to `goal`."""
    is_on_the_way = 0 < goal < error < first < math.inf
    report_progress(math.log(first / error) / math.log(first / goal) if is_on_the_way else 0.0)
