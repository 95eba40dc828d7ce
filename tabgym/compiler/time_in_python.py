"""Decide when compiling is worth the wait."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import ClassVar


class TimeInPython:
    """The time that a kind of job has taken in Python. Past what compiling costs, it compiles."""

    PATIENCE_SECONDS = 0.3
    _spent: ClassVar[defaultdict[Hashable, float]] = defaultdict(float)

    def __init__(self, *kind: object) -> None:
        self._kind = kind

    def add(self, seconds: float) -> None:
        """Count time that was spent in Python."""
        self._spent[self._kind] += seconds

    def should_compile(self, seconds_ahead: float = 0.0) -> bool:
        """Whether the time spent, and that known to be ahead, would pay for compiling."""
        return self._spent[self._kind] + seconds_ahead >= self.PATIENCE_SECONDS

    def compile_from_now_on(self) -> None:
        """Stop waiting."""
        self.add(math.inf)

    def never_compile(self) -> None:
        """Stop trying."""
        self._spent[self._kind] = -math.inf
