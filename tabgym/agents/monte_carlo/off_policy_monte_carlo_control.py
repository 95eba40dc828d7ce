"""Off-policy Monte Carlo control (Sutton & Barto, §5.7)."""

from typing import Unpack

import numpy as np

from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.schedules import by_visits
from tabgym.support.aliases import Space

# Long greedy runs would overflow W, whose step is 1 to the last bit well before this.
MAX_WEIGHT = 1e100


class OffPolicyMonteCarloControl(Control):
    """Monte Carlo control by weighted importance sampling (Sutton & Barto, §5.7).

    Back from the end of an episode, Q(S, A) ← Q(S, A) + (W / C) [G − Q(S, A)]. W is the product of
    the later steps' ratios π / b for the greedy policy π, and C is the sum of the pair's W so far.

    The weights come from the agent's own behaviour, so it cannot learn from someone else's. It
    takes the keywords of `Control`, and no others. An `alpha` other than the default 1/N makes it
    forget old weights.
    """

    per_state = ("_counts", "_mean_weight")
    saved_state = (*per_state, "_episode", "_weight")
    default_alpha = by_visits(power=1)
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    def __init__(
        self, observation_space: Space, action_space: Space, **options: Unpack[ControlOptions]
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self._episode = Trajectory()
        self._counts = np.zeros(self.q.shape, np.int64)
        self._mean_weight = np.zeros(self.q.shape)
        self._weight = 1.0

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        chance = self._behavior_chances(state)[action]
        self._episode.append(state, action, reward, max(chance, 1 / MAX_WEIGHT))
        if self._episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode = self._episode
        episode.discount(self.gamma, 0.0 if terminated else self.max_value(last_state))
        self._weight = 1.0
        for t in range(episode.length - 1, -1, -1):
            state, action = episode.states[t], episode.actions[t]
            self._counts[state, action] += 1
            alpha = self.alpha_at(self._counts[state, action])
            self._mean_weight[state, action] += alpha * (
                self._weight - self._mean_weight[state, action]
            )
            self.move_toward(state, action, episode.returns[t])
            ratio = self.greedy_chance(state, action) / episode.weights[t]
            self._weight = min(self._weight * ratio, MAX_WEIGHT)
            if self._weight == 0:
                break
        episode.clear()

    def step_size(self, state: int, action: int) -> float:
        step = self.alpha_at(self._counts[state, action]) * self._weight
        return step / self._mean_weight[state, action] if step > 0 else 0.0
