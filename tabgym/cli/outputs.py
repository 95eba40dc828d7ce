"""The files that a command writes: refused before the work if need be, and never lost after it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tabgym.cli.failures import explained
from tabgym.support.files import require_writable, write_or_rescue
from tabgym.support.text import one_line


class Outputs:
    """Refuses, before any work is done, a path that cannot or must not be written.

    Attributes:
        status: The command's exit status, which is 1 once a write has failed.
    """

    def __init__(self, inputs: Iterable[str | Path], *paths: Path | None) -> None:
        self.status = 0
        for source in inputs:
            files = [Path(path).resolve() for path in (source, *paths) if path]
            if repeated := [file for file in files if files.count(file) > 1]:
                raise ValueError(f"{repeated[0].name} is named twice, so it would be overwritten")
        for path in filter(None, paths):
            require_writable(path)

    def write(self, path: Path | None, write: Callable[[Path], object]) -> bool:
        """Write a file if it was asked for, and say whether it is at `path`.

        A failure is printed and not raised, so that the other files and the report still follow.
        """
        try:
            if path:
                write_or_rescue(path, write)
        except OSError as error:
            print(f"tabgym: error: {one_line(explained(error))}", file=sys.stderr)
            self.status = 1
            return False
        return bool(path)

    @contextmanager
    def saving(self, agent: Any, path: Path | None) -> Iterator[None]:
        """Check now that the agent has `save`, and call it afterwards or on Ctrl-C."""
        if path and not hasattr(agent, "save"):
            raise TypeError(f"{type(agent).__name__} has no save method: subclass tabgym's Control")
        try:
            yield
        except KeyboardInterrupt:
            if path and self.write(path, agent.save):
                print(f"Interrupted; saved {path}", file=sys.stderr)
            raise
        if path:
            self.write(path, agent.save)
