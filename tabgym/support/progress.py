"""A progress bar that appears on a terminal or in a notebook, once a job has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from tabgym.support.notebook_html import escaped

DELAY_SECONDS = 1.0
# Each redrawing is a message to the browser, and Jupyter drops output that comes too fast.
REDRAW_SECONDS = 0.25
Report = Callable[[int], None]


@contextmanager
def progress_bar(label: str, total: int, show: bool | None) -> Iterator[Report]:
    """Give a function to call with the amount done. `show` forces the bar on or off."""
    shell = notebook_shell()
    if show is False or not (show or shell or (sys.stderr and sys.stderr.isatty())):
        yield lambda done: None
        return
    due = time.monotonic() + (0 if show else DELAY_SECONDS)
    bar = _notebook_bar if shell else _terminal_bar
    update: Report | None = None

    def report(done: int) -> None:
        nonlocal update
        if update is None and time.monotonic() >= due:
            update = stack.enter_context(bar(label, total, stays=bool(show)))
        if update:
            update(done)

    with ExitStack() as stack:
        yield report


def notebook_shell() -> Any:
    """Return IPython's shell if this process is a notebook's kernel, or else None."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return shell if hasattr(shell, "kernel") else None


@contextmanager
def _terminal_bar(label: str, total: int, stays: bool) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=not stays) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def _notebook_bar(label: str, total: int, stays: bool) -> Iterator[Report]:
    """Draw plain HTML, since Rich's bar warns in a notebook that has no ipywidgets."""
    output = _output_of_cell(notebook_shell().execution_count)
    share = due = 0.0

    def draw() -> None:
        bar = f'{escaped(label)} <progress value="{share:.3f}"></progress> {share:.0%}'
        output.update({"text/html": bar, "text/plain": f"{label} {share:.0%}"}, raw=True)

    def update(done: int) -> None:
        nonlocal share, due
        share = done / total if total else 1.0
        if time.monotonic() >= due:
            due = time.monotonic() + REDRAW_SECONDS
            draw()

    try:
        yield update
    finally:
        if stays:
            draw()
        else:
            output.update({"text/plain": ""}, raw=True)


@lru_cache(maxsize=1)
def _output_of_cell(cell: int) -> Any:
    """All the bars of a cell share one output, so that a loop of runs does not fill the page."""
    return sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)
