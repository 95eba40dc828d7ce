"""RiverSwim (Strehl & Littman, 2008), with the numbers of Osband, Russo & Van Roy (2013)."""

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks

LEFT, RIGHT = range(2)


class RiverSwim(World):
    """A small reward lies downstream, and a large one at the end of a hard swim upstream.

    Observation: Discrete(length), the position from the left.
    Actions: Discrete(2). Left (0) always succeeds. Right (1) moves on with chance 0.35 and back
        with 0.05. From the left end it moves on with 0.6, and from the right end back with 0.4.
    Rewards: 0.005 for left at the left end, 1 for right at the right end, and otherwise 0.
    Episodes: They start at the left, and never end but by the time limit.

    Args:
        length: The number of states.
    """

    def __init__(self, length: int = 6, render_mode: str | None = None) -> None:
        self.length = length = checks.integer("length", length, 2, 100_000)
        last, rows = length - 1, []
        ends = {0: {1: 0.6, 0: 0.4}, last: {0: 0.6, -1: 0.4}}
        for state in range(length):
            rows.append((2 * state + LEFT, 1.0, max(state - 1, 0), 0.005 * (state == 0), False))
            for move, chance in ends.get(state, {1: 0.35, 0: 0.6, -1: 0.05}).items():
                rows.append((2 * state + RIGHT, chance, state + move, float(state == last), False))
        super().__init__(MDP(length, 2, Outcomes.from_rows(rows), 0), render_mode)

    def text(self) -> str:
        return "~" * self.s + "@" + "~" * (self.length - 1 - self.s)

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        return gauges("RiverSwim", {"Distance upstream": self.s}, self.length - 1)
