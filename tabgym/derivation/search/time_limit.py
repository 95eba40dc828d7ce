"""Tell a plain time limit from a count of steps that does more."""

from collections.abc import Callable

from tabgym.derivation.chance.tree import Leaf, Tree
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
        self, leaves: list[Leaf], until: int, at_step: Callable[[int], tuple[Tree, int]]
    ) -> None:
        """Raise TimeMatters unless later steps go like the first, but for one common limit."""
        goes_on = not all(leaf.result.is_last for leaf in leaves)
        known = self.steps or FOREVER
        limit = None
        for _ in range(_MAX_SPANS):
            if until >= (FOREVER if goes_on else known):
                break
            step = until
            tree, until = at_step(step)
            later = tree.leaves
            if len(later) != len(leaves):
                raise TimeMatters
            is_cut = all(leaf.result.is_last for leaf in later)
            for leaf, first in zip(later, leaves, strict=True):
                result = leaf.result
                if is_cut or result.terminated:
                    result = result._replace(truncated=first.result.truncated)
                if result != first.result or leaf.probability != first.probability:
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
