"""Categorical TD (Rowland, Bellemare, Dabney, Munos and Teh, 2018): the return's distribution.

tabgym train tabgym/RandomWalk5-v0 --agent agents/categorical_td.py:CategoricalTD
"""

import numpy as np

from tabgym.agents import Prediction


class CategoricalTD(Prediction):
    """Learns the chance of each of a few returns, spaced evenly from `low` to `high`."""

    per_state = ("chances",)

    def __init__(self, observation_space, action_space, *, low=0, high=1, atoms=11, **options):
        super().__init__(observation_space, action_space, **options)
        self.returns = np.linspace(low, high, atoms)
        self.chances = np.full((self.n_states, atoms), 1 / atoms)
        self.v = self.chances @ self.returns

    def learn(self, state, action, reward, next_state, terminated):
        z, last = self.returns, len(self.returns) - 1
        moved = reward + (0.0 if terminated else self.gamma) * z
        # Each moved return shares its chance between the two atoms on either side of it.
        place = np.clip((moved - z[0]) / (z[1] - z[0]), 0, last)
        below = np.minimum(place.astype(int), last - 1)
        target = np.zeros(len(z))
        np.add.at(target, below, self.chances[next_state] * (below + 1 - place))
        np.add.at(target, below + 1, self.chances[next_state] * (place - below))
        self.chances[state] += self.step_size(state) * (target - self.chances[state])
        self.v[state] = self.chances[state] @ z
