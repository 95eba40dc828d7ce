"""Upper confidence bound value iteration (Azar, Osband & Munos, 2017)."""

import math
from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.exploration.replanning import Replanning, ReplanningOptions
from tabgym.parts.outlook import Outlook
from tabgym.parts.uncertainty import BoundedCounts
from tabgym.support import checks
from tabgym.support.arrays import Floats


class UCBVI(Replanning):
    """Plans in the counted model, with a bonus of √(8 L Var / N) + 14 H L / 3N on each reward.

    That is the paper's Bernstein bonus without its third term, which would dominate any practical
    run. The paper knows the rewards, so here their variance is added to that of the next value.
    Nor does a plan stay below the last one, since so small a bonus may fail for a while.

    Args:
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Seek the best return in this many steps, as the paper does.
        bonus: L. The paper's is ln(5SAT / δ), about 20, with which it explores far longer.
    """

    saved_settings = ("gamma", "horizon", "bonus")
    counts: BoundedCounts

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float | None = None,
        horizon: int | None = None,
        bonus: float = 0.1,
        **options: Unpack[ReplanningOptions],
    ) -> None:
        self.outlook, self.bonus = Outlook(gamma, horizon), checks.number("bonus", bonus, 0)
        super().__init__(observation_space, action_space, **options)
        self.counts = BoundedCounts(self.n_states, self.n_actions)

    def hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        counts, gamma = self.counts, self.outlook.discount
        n = counts.tries[state, action]
        if n == 0:
            return self.ceiling(time)
        variance = counts.reward_squares[state, action] / n
        variance += gamma * gamma * counts.variance(state, action, v)
        bonus = math.sqrt(8 * self.bonus * variance / n)
        bonus += 14 * self.value_range(time) * self.bonus / (3 * n)
        return float(min(self.believed_value(state, action, time, v) + bonus, self.ceiling(time)))
