"""Tell a plain time limit from a count of steps that does more."""

from collections.abc import Callable

from tabgym.derivation.search.stepping import Result
from tabgym.derivation.state.stand_ins import FOREVER

# A count that is still being compared with new numbers after this many is not just a time limit.
_MAX_SPANS = 5000


class TimeMatters(BaseException):
    """The count of steps does more than truncate."""


class TimeLimit:
    """The limit that all the pairs so far agree on. In `found`, None stands for no limit."""

    def __init__(self) -> None:
        self.found: set[int | None] = set()

    @property
    def steps(self) -> int | None:
        """The number of steps after which an episode is cut off, if it is."""
        return next(iter(self.found), None)

    def note(
        self,
        shape: int,
        results: list[Result],
        until: int,
        at_step: Callable[[int], tuple[int, list[Result], int]],
    ) -> None:
        """Raise TimeMatters unless later steps go like the first, but for one common limit."""
        goes_on = not all(x[3] or x[4] for x in results)
        known, limit = self.steps or FOREVER, None
        for _ in range(_MAX_SPANS):
            if until >= (FOREVER if goes_on else known):
                break
            step = until
            later_shape, later, until = at_step(step)
            is_cut = all(x[3] or x[4] for x in later)
            if later_shape != shape or any(
                x[:4] != y[:4] or not (is_cut or x[3] or x[4] == y[4])
                for x, y in zip(later, results, strict=True)
            ):
                raise TimeMatters
            if goes_on and is_cut:
                limit = step + 1
                break
        else:
            raise TimeMatters
        if goes_on:
            self.found.add(limit)
            if len(self.found) > 1:
                raise TimeMatters
