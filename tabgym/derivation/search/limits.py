"""How large and slow a derivation may be."""

from collections.abc import Callable
from itertools import pairwise
from time import monotonic  # The worker puts a stand-in in the module, but this stays real.
from typing import NamedTuple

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
# A pace is trusted once it has been measured for this long.
_PACE_SECONDS = 2.0
_REPORT_SECONDS = 0.2


class NotDerived(NoModelError):
    """A derivation failed for `reason`. The message adds what to do `instead` to get a model.

    Attributes:
        acts_outside: Whether the environment was seen to write a file, or to do what may be worse.
    """

    acts_outside = False

    def __init__(self, reason: str, instead: str | None = None) -> None:
        super().__init__(reason if instead is None else f"{reason}. {instead}")
        self.reason = reason


class OutOfTime(NotDerived):
    """The time allowed ran out, so a longer wait might have given a model."""


class TooLarge(NoModelError):
    """A search has passed a limit on its size."""


class Size(NamedTuple):
    """How far a search has come.

    Attributes:
        visited: The situations found in which an agent can act.
        done: Those of them in which every action has been tried.
        values: The numbers and other small values that the states and observations hold.
        step: The step of the episode that it has reached, where that is part of the state.
    """

    visited: int
    done: int
    states: int
    observations: int
    transitions: int
    values: int
    step: int

    def excess(self) -> str | None:
        """What there is too much of, or will be once all that has been found is done."""
        if self.visited > MAX_STATES:
            return f"more than {MAX_STATES:,} states"
        # Those that wait are allowed to have a third fewer than those so far.
        waiting = (self.visited - self.done) / self.done / 1.5 if self.done >= 200 else 0
        if self.transitions * (1 + waiting) > MAX_TRANSITIONS:
            return f"more than {MAX_TRANSITIONS:,} transitions"
        if self.values > MAX_VALUES:
            return f"more than {MAX_VALUES:,} values in its states"
        if self.states > max(FREE_STATES, MAX_HIDDEN * self.observations):
            return f"{self.states:,} states so far behind {self.observations:,} observations"
        if self.step > MAX_EPISODE_STEPS:
            return f"episodes of more than {MAX_EPISODE_STEPS:,} steps"
        return None


def runaway(levels: list[int], visited: int) -> str | None:
    """Words for states whose recent growth would pass the limit within three more steps."""
    if visited < MAX_STATES // 10 or len(levels) < 4:
        return None
    growth = min(later / earlier for earlier, later in pairwise(levels))
    if growth < 1.5 or visited + levels[-1] * (growth + growth**2 + growth**3) <= MAX_STATES:
        return None
    return f"{visited:,} states so far, which multiply by {growth:.2g} with each step"


class Timer:
    """Keeps the time limit, and now and then reports how many states there are."""

    def __init__(self, seconds: float, report: Callable[[int], None]) -> None:
        self.seconds, self.report, self.states = seconds, report, 0
        self._began = self._due = monotonic()

    def check(self) -> None:
        """Raise OutOfTime if the time is up."""
        now = monotonic()
        if now - self._began > self.seconds:
            raise out_of_time(self.seconds, self.states)
        if now >= self._due:
            self._due = now + _REPORT_SECONDS
            self.report(self.states)

    def require_time_for(self, began: float, done: int, left: int, what: str) -> None:
        """Give up early if what is left would take too long at twice the pace since `began`."""
        now = monotonic()
        if now - began > _PACE_SECONDS and (now - began) / done * left / 2 > self.seconds - (
            now - self._began
        ):
            raise OutOfTime(
                f"{self.seconds:g} s are not enough: there are {done + left:,} {what} or more, "
                f"and each takes {1000 * (now - began) / done:.2g} ms"
            )


def out_of_time(seconds: float, states: int) -> OutOfTime:
    """The error for a derivation that has used all its time."""
    return OutOfTime(f"{seconds:g} s were not enough: {states:,} states so far")
