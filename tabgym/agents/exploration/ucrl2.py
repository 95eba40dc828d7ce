import math
from typing import Unpack

import numpy as np

from tabgym.agents.exploration.replanning import Replanning, ReplanningOptions
from tabgym.agents.parts.objective import Objective
from tabgym.agents.parts.uncertainty import BoundedCounts
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Floats, Space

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

    per_state = ("_starts",)
    saved_state = ("_starts", "_top", "_bottom", "_restart")
    _counts: BoundedCounts

    bonus = checked(checks.number, 0, then=Replanning._plan_again)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        bonus: float = 0.1,
        **options: Unpack[ReplanningOptions],
    ) -> None:
        options.setdefault("sweeps", 500)
        self._objective = Objective(None, None, average=True)
        self.bonus = bonus
        super().__init__(observation_space, action_space, **options)
        self._counts = BoundedCounts(self.n_states, self.n_actions)
        self._starts = np.zeros(self.n_states, np.int64)
        # The highest and the lowest value of a state, and the mean value of a start.
        self._top = self._bottom = self._restart = 0.0

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.steps == self._episode_began + 1:
            self._starts[state] += 1
        super().learn(state, action, reward, next_state, terminated)

    def _is_plan_due(self) -> bool:
        return self._has_doubled

    def _prepare_sweep(self, v: Floats) -> None:
        top, bottom, total, episodes = -math.inf, math.inf, 0.0, 0
        for state in self._hoped.included():
            top, bottom = max(top, v[state]), min(bottom, v[state])
            total += self._starts[state] * v[state]
            episodes += self._starts[state]
        self._top, self._bottom = float(top), float(bottom)
        self._restart = float(total / max(episodes, 1))

    def _hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        counts, states, t = self._counts, self._hoped.n_included, self.steps
        n = counts.tries[state, action]
        if n == 0:
            return self._high + self._top
        error = math.sqrt(7 * math.log(2 * states * self.n_actions * t / DELTA) / (2 * n))
        radius = math.sqrt(14 * states * math.log(2 * self.n_actions * t / DELTA) / n)
        reward = counts.mean_reward[state, action] + self.bonus * error * (self._high - self._low)
        ahead = counts.best_expected(
            state, action, v, self._restart, self.bonus * radius, self._top
        )
        return float(min(reward, self._high) + ahead)

    def _believed_value(self, state: int, action: int, time: int, v: Floats) -> float:
        if self._counts.tries[state, action] == 0:
            return self._low + self._bottom
        ahead = self._counts.expected(state, action, v, self._restart)
        return float(self._counts.mean_reward[state, action] + ahead)
