"""How large and slow a derivation may be, and the line that shows how far it has come."""

import sys
import time

from tabgym.derivation.search.graph import Graph
from tabgym.errors import NoModelError

MAX_SECONDS = 120.0
MAX_STATES = 1_000_000
MAX_TRANSITIONS = 5_000_000
# Where the count of steps is part of the state.
MAX_EPISODE_STEPS = 20_000
# Numbers and other small values, over all the states together.
MAX_VALUES = 50_000_000
# Past this many states, there may be at most so many for each observation.
FREE_STATES, MAX_HIDDEN = 30_000, 300
_DELAY_SECONDS = 1.0


class NotDerived(NoModelError):
    """A derivation failed for `reason`. The message adds what to do `instead` to get a model."""

    def __init__(self, reason: str, instead: str | None = None) -> None:
        super().__init__(reason if instead is None else f"{reason}. {instead}")
        self.reason = reason


class OutOfTime(NotDerived):
    """The time allowed ran out, so a longer wait might have given a model."""


def excess_of(graph: Graph, values: int) -> str | None:
    """What a graph whose states hold this many values has too much of, if anything."""
    states, observations = len(graph.states), len(graph.observations)
    if len(graph.visited) > MAX_STATES:
        return f"more than {MAX_STATES:,} states"
    if len(graph.outcomes) > MAX_TRANSITIONS:
        return f"more than {MAX_TRANSITIONS:,} transitions"
    if values > MAX_VALUES:
        return f"more than {MAX_VALUES:,} values in its states"
    if states > max(FREE_STATES, MAX_HIDDEN * observations):
        return f"{states:,} states so far behind {observations:,} observations"
    if graph.visited[-1][1] > MAX_EPISODE_STEPS:
        return f"episodes of more than {MAX_EPISODE_STEPS:,} steps"
    return None


class Timer:
    """Keeps the time limit, and shows progress on a terminal once the job has proved long."""

    def __init__(self, seconds: float | None, progress: bool | None) -> None:
        self.seconds = MAX_SECONDS if seconds is None else min(seconds, MAX_SECONDS)
        # The search puts a stand-in in the place of the module's function.
        self._now = time.monotonic
        self._began, self._stream = self._now(), sys.stderr
        is_shown = progress or (progress is None and sys.stderr and sys.stderr.isatty())
        self._due = self._began + (0 if progress else _DELAY_SECONDS if is_shown else MAX_SECONDS)
        self._width = 0

    def check(self, states: int) -> None:
        """Raise OutOfTime if the time is up, and otherwise show the progress when it is due."""
        now = self._now()
        if now - self._began > self.seconds:
            raise OutOfTime(f"{self.seconds:g} s were not enough: {states:,} states so far")
        if now >= self._due:
            self._due = now + 0.2
            self._show(f"Deriving a model: {states:,} states in {now - self._began:.0f} s")

    def close(self) -> None:
        """Remove the line of progress."""
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
        self._stream.write(text.ljust(self._width) + "\r")
        self._stream.flush()
        self._width = len(text)
