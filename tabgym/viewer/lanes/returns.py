"""Choose the chart of what an agent has earned."""

import numpy as np

from tabgym.training.tally import Tally
from tabgym.viewer.lanes.lane import Curve

# If no episode has ended after this many steps, a chart of returns would stay empty.
ENDLESS = 200


class Returns:
    """Follows one run."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._totals = [(0, 0.0)]

    def note(self) -> None:
        """Keep the total reward, ever more rarely, for as long as no episode has ended."""
        tally = self._tally
        if not tally.length and tally.steps >= 1.05 * self._totals[-1][0] + 10:
            self._totals.append((tally.steps, float(tally.total_reward)))

    def chart(self, all_alike: bool) -> dict[tuple[str, str], Curve]:
        """The returns; or the lengths of episodes, if `all_alike` says that they earn the same."""
        tally = self._tally
        if not tally.length and tally.steps >= ENDLESS:
            steps, totals = np.transpose(self._totals)
            return {("Reward per step", "step"): Curve(np.diff(totals) / np.diff(steps), steps[1:])}
        if all_alike:
            lengths = Curve(tally.lengths[: tally.length], from_zero=True)
            return {("Steps per episode", "episode"): lengths}
        return {("Return, smoothed", "episode"): Curve(tally.returns[: tally.length])}
