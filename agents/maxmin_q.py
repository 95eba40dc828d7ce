"""Maxmin Q-learning (Lan, Pan, Fyshe and White, 2020), which lowers Q-learning's upward bias.

tabgym train tabgym/MaximizationBias-v0 --agent agents/maxmin_q.py:MaxminQ -p estimates=4
"""

import numpy as np

from tabgym.agents import Control


class MaxminQ(Control):
    """Keeps several estimates of each action's value, and both acts and bootstraps on the least."""

    off_policy = True
    per_state = ("tables", "updates")

    def __init__(self, observation_space, action_space, *, estimates=2, **options):
        super().__init__(observation_space, action_space, **options)
        self.estimates = estimates
        self.tables = np.repeat(self.q[:, :, None], estimates, axis=2)
        self.updates = np.zeros(self.tables.shape, np.int64)

    def learn(self, state, action, reward, next_state, terminated):
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        chosen = state, action, self.rng.integers(self.estimates)
        self.updates[chosen] += 1
        self.tables[chosen] += self.alpha_at(self.updates[chosen]) * (target - self.tables[chosen])
        self.q[state] = self.tables[state].min(axis=1)
