import math
from typing import Unpack

import numpy as np

from tabgym.agents.exploration.optimist import Optimist, OptimistOptions
from tabgym.agents.parts.objective import Objective
from tabgym.agents.reports.learner import Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class OptimisticQLearning(Optimist):
    """Q-learning with upper confidence bounds (Jin, Allen-Zhu, Bubeck & Jordan, 2018).

    It keeps no model. Its values start as high as is possible, and move toward R + γ max Q(S′, ·)
    plus a bonus b H / √N, with α = (H + 1) / (H + N). Without a horizon, H is 1 / (1 − γ). In the
    bonus, H stands for the highest value that is possible from this time step. `q` and the greedy
    policy leave the bonus out.

    Its values are upper bounds only for the γ that they started from, so `gamma` cannot be changed.

    Args:
        gamma: The discount γ. By default it is 0.99, or 1 with a horizon. It may be 1 only with a
            horizon.
        horizon: The number of steps in which to seek the best return, as the paper does. The policy
            then depends on the time step.
        bonus: b. The paper's is a multiple of √(H ln(SAT / δ)), with which it explores far longer.
        **options: `max_reward`, `seed` and `max_states`, as for `UCBVI`.
    """

    saved_state = per_state = ("_tries",)
    update_formula = Formula("R + γ max Q(S′, ·)")

    bonus = checked(checks.number, 0)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        gamma: float | None = None,
        horizon: int | None = None,
        bonus: float = 0.01,
        **options: Unpack[OptimistOptions],
    ) -> None:
        self._objective, self.bonus = Objective(gamma, horizon), bonus
        super().__init__(observation_space, action_space, **options)
        self._tries = np.zeros(self._hoped.q.shape, np.int64)
        self._hoped.q[:] = [self._ceiling(time) for time in range(self._objective.times)]

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._widen_range(reward)
        time, h = self._time_of_step(), self._objective.effective_horizon
        then = time + 1 if self._objective.is_timed else 0
        gamma = 0.0 if terminated else self._objective.discount
        self._tries[state, action, time] += 1
        n = self._tries[state, action, time]
        alpha, bonus = (h + 1) / (h + n), self.bonus * self._ceiling(time) / math.sqrt(n)

        ahead = self._hoped.best_value(self._masking, next_state, then)
        if then < self._objective.times:
            ahead = min(ahead, self._ceiling(then))
        q = self._hoped.q
        q[state, action, time] += alpha * (reward + gamma * ahead + bonus - q[state, action, time])

        target = reward + gamma * self._believed.best_value(self._masking, next_state, then)
        q, old = self._believed.q, float(self._believed.q[state, action, time])
        q[state, action, time] = old + alpha * (target - old)
        if self._update_log.is_on:
            self._update_log.add(state, action, old, alpha, target, q[state, action, time])

    def _widen_range(self, reward: float) -> None:
        """A reward above all that it hoped for raises every hope to match."""
        if reward > self._high:
            for time in range(self._objective.times):
                self._hoped.q[:, :, time] += self._objective.total(reward - self._high, time)
        super()._widen_range(reward)
