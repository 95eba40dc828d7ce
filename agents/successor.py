"""The successor representation (Dayan, 1993), which learns where a policy leads apart from pay.

tabgym train tabgym/RandomWalk5-v0 --agent agents/successor.py:Successor
"""

import numpy as np

from tabgym.agents import Prediction


class Successor(Prediction):
    """Learns M(s, s′), the discounted visits to s′ from s, and each state's reward r. V = M r."""

    def __init__(self, observation_space, action_space, **options):
        super().__init__(observation_space, action_space, **options)
        self.successors, self.rewards = np.eye(self.n_states), np.zeros(self.n_states)

    def learn(self, state, action, reward, next_state, terminated):
        alpha, m = self.step_size(state), self.successors
        target = np.zeros(self.n_states) if terminated else self.gamma * m[next_state]
        target[state] += 1
        m[state] += alpha * (target - m[state])
        self.rewards[state] += alpha * (reward - self.rewards[state])
        self.v[:] = m @ self.rewards
