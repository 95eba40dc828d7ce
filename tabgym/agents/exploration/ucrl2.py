"""UCRL2 (Jaksch, Ortner & Auer, 2010)."""

import math
from typing import Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.exploration.replanning import Replanning, ReplanningOptions
from tabgym.agents.settings import checked
from tabgym.parts.outlook import Outlook
from tabgym.parts.uncertainty import BoundedCounts
from tabgym.support import checks
from tabgym.support.arrays import Floats

DELTA = 0.05


class UCRL2(Replanning):
    """UCRL2, which seeks the best average reward (Jaksch, Ortner & Auer, 2010).

    It behaves by the best model that its confidence bounds allow, which it finds by extended value
    iteration whenever a pair's count has doubled. In the bounds, S is the number of states seen so
    far, and δ is 0.05. An ending leads to the first state of the next episode.

    Args:
        bonus: A factor on both confidence bounds. The paper's is 1, with which it explores far
            longer.
        **options: `max_reward`, `sweeps`, `planning_steps`, `seed` and `max_states`, as for
            `UCBVI`. Here `sweeps` defaults to 500, since plans are rare.
    """

    saved_settings = ("bonus",)
    per_state = ("starts",)
    saved_state = ("starts", "top", "bottom", "restart")
    counts: BoundedCounts

    bonus = checked(checks.number, 0, then=Replanning.plan_again)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        bonus: float = 0.1,
        **options: Unpack[ReplanningOptions],
    ) -> None:
        options.setdefault("sweeps", 500)
        self.outlook = Outlook(None, None, average=True)
        self.bonus = bonus
        super().__init__(observation_space, action_space, **options)
        self.counts = BoundedCounts(self.n_states, self.n_actions)
        self.starts = np.zeros(self.n_states, np.int64)
        # The highest and the lowest value of a state, and the mean value of a start.
        self.top = self.bottom = self.restart = 0.0

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.steps == self._episode_began + 1:
            self.starts[state] += 1
        super().learn(state, action, reward, next_state, terminated)

    def is_plan_due(self) -> bool:
        return self.has_doubled

    def prepare_sweep(self, v: Floats) -> None:
        top, bottom, total, episodes = -math.inf, math.inf, 0.0, 0
        for state in self.seen[: self.n_seen]:
            top, bottom = max(top, v[state]), min(bottom, v[state])
            total += self.starts[state] * v[state]
            episodes += self.starts[state]
        self.top, self.bottom = float(top), float(bottom)
        self.restart = float(total / max(episodes, 1))

    def hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        counts, states, t = self.counts, self.n_seen, self.steps
        n = counts.tries[state, action]
        if n == 0:
            return self.high + self.top
        error = math.sqrt(7 * math.log(2 * states * self.n_actions * t / DELTA) / (2 * n))
        radius = math.sqrt(14 * states * math.log(2 * self.n_actions * t / DELTA) / n)
        reward = counts.mean_reward[state, action] + self.bonus * error * (self.high - self.low)
        ahead = counts.best_expected(state, action, v, self.restart, self.bonus * radius, self.top)
        return float(min(reward, self.high) + ahead)

    def believed_value(self, state: int, action: int, time: int, v: Floats) -> float:
        if self.counts.tries[state, action] == 0:
            return self.low + self.bottom
        ahead = self.counts.expected(state, action, v, self.restart)
        return float(self.counts.mean_reward[state, action] + ahead)
