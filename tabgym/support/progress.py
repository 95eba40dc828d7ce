"""A progress bar that appears only on a terminal, and only once a job has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

DELAY_SECONDS = 1.0


@contextmanager
def progress_bar(label: str, total: int, show: bool | None) -> Iterator[Callable[[int], None]]:
    """Give a function to call with the amount done. `show` forces the bar on or off."""
    if show is False or (show is None and not (sys.stderr and sys.stderr.isatty())):
        yield lambda done: None
        return
    due = time.monotonic() + (0 if show else DELAY_SECONDS)
    update: Callable[[int], None] | None = None

    def report(done: int) -> None:
        nonlocal update
        if update is None and time.monotonic() >= due:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=not show))
            task = bar.add_task(label, total=total)
            update = lambda done: bar.update(task, completed=done)  # noqa: E731
        if update:
            update(done)

    with ExitStack() as stack:
        yield report
