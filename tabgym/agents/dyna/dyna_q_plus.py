import math
from typing import Unpack

import numpy as np

from tabgym.agents.dyna.model_based import ModelBased, ModelOptions
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Floats, Space


class DynaQPlus(ModelBased):
    """Dyna-Q+, which goes back to what it has not tried for a while (Sutton & Barto, §8.3).

    It is `DynaQ`, except that planning adds κ √τ to the reward of a pair that was last tried τ real
    steps ago. It behaves by `q_plus`, the book's table. Bonuses are not rewards, so the greedy
    policy comes from `q`, which gets the same updates without them.

    Args:
        kappa: κ. Bonuses add up over 1 / (1 − γ) steps and must not outweigh the rewards, so the
            default is 0.02 (1 − γ), which suits rewards of about 1. At γ = 1 it is 0.001. The
            default follows a change of γ.
        **options: The keywords of `DynaQ`. Here `planning_steps` defaults to 50, to keep up with
            the growing bonuses.
    """

    per_state = ("q_plus", "_last_tried")
    saved_state = (*per_state, "_default_kappa")

    kappa = checked(checks.number, 0)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        kappa: float | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        options.setdefault("planning_steps", 50)
        super().__init__(observation_space, action_space, **options)
        self.kappa = usual_kappa(self.gamma) if kappa is None else kappa
        # κ follows γ for as long as it equals this, which one that was given never does.
        self._default_kappa = self.kappa if kappa is None else -1.0
        self.q_plus = self.new_values(self.n_actions)
        self._last_tried = np.zeros(self.q.shape, np.int64)

    def adapt_to_gamma(self) -> None:
        if self.kappa == self._default_kappa:
            self.kappa = self._default_kappa = usual_kappa(self.gamma)

    def action_value_tables(self) -> list[Floats]:
        return [self.q, self.q_plus]

    def start_from_q(self) -> None:
        self.q_plus = self.q.copy()

    def pick_action(self, state: int) -> int:
        return self._explorer.draw(self, self.q_plus, state)

    def pick_chances(self, state: int) -> Floats:
        return self._explorer.distribution(self, self.q_plus, state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        self.move_toward(state, action, target)
        target = reward if terminated else reward + self.gamma * self.max_plus(next_state)
        self.move_plus_toward(state, action, target)
        self._learned_model.record(state, action, reward, next_state, terminated)
        self._last_tried[state, action] = self.steps
        for _ in range(self.planning_steps):
            s = self._learned_model.random_state(self._planning_rng)
            self.plan(s, self.random_action(s, self._planning_rng))

    def plan(self, state: int, action: int) -> None:
        """Make one planning update in each table."""
        if self._learned_model.tries[state, action]:
            self.move_toward(state, action, self._model_target(state, action))
            target = self._learned_model.target(state, action, self.gamma, self.max_plus)
        else:  # The book models an untried action as staying put with no reward.
            target = self.gamma * self.max_plus(state)
        bonus = self.kappa * math.sqrt(self.steps - self._last_tried[state, action])
        self.move_plus_toward(state, action, target + bonus)

    def max_plus(self, state: int) -> float:
        """`max_value` for `q_plus`."""
        return self._masking.largest(self.q_plus, state)

    def move_plus_toward(self, state: int, action: int, target: float) -> None:
        """`move_toward` for `q_plus`."""
        old = self.q_plus[state, action]
        self.q_plus[state, action] = old + self.step_size(state, action) * (target - old)


def usual_kappa(gamma: float) -> float:
    """The default κ for this discount."""
    return 0.02 * (1 - gamma) or 1e-3
