"""Semi-gradient TD(0) on any differentiable value function (Sutton & Barto, §9.3)."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.bases.prediction import Prediction, PredictionOptions
from tabgym.agents.linear.approximate import Approximate
from tabgym.agents.parts.features import NO_TABLE
from tabgym.agents.reports.learner import Formula
from tabgym.spaces import RecentIndex
from tabgym.support.aliases import Floats, Space


class SemiGradientTD(Approximate, Prediction):
    """Semi-gradient TD(0) on a value function of your own (Sutton & Barto, §9.3).

    w ← w + α [R + γ v̂(S′, w) − v̂(S, w)] ∇v̂(S, w).

    A subclass writes `value` and `gradient`. It runs in Python.

    Args:
        w: The weights to start from, in an array of any shape.
        **options: The keywords of `Prediction`, except for `initial_value` and `max_states`. Here
            `alpha` defaults to 0.01, and a schedule by visits counts all steps.
    """

    default_alpha = 0.01
    update_formula = Formula("R + γ v̂(S′, w)")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        w: ArrayLike,
        **options: Unpack[PredictionOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        if not np.array_equal(self.initial_value, 0):
            raise TypeError("the values come from the weights: give w, not initial_value")
        self._w = np.array(w, float)

    def value(self, obs: Any) -> float:
        """Return v̂(obs, w), from `self.w`.

        Args:
            obs: An observation from the environment.
        """
        raise NotImplementedError(f"{type(self).__name__} must define value")

    def gradient(self, obs: Any) -> ArrayLike:
        """Return the derivative of `value` by each weight, in the shape of `self.w`.

        Args:
            obs: An observation from the environment.
        """
        raise NotImplementedError(f"{type(self).__name__} must define gradient")

    @property  # type: ignore[misc]
    def v(self) -> Floats:
        """The state values. They come from the weights: assign to w."""
        if isinstance(self._state_index, RecentIndex):
            raise ValueError(NO_TABLE)
        return np.array([self.estimate(state, 0) for state in range(self.n_states)])

    def estimate(self, state: int, action: int) -> float:
        return float(self.value(self._state_index.decode(state)))

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.estimate(next_state, 0)
        old, alpha = self.estimate(state, 0), self.alpha_at(self.steps)
        gradient = np.asarray(self.gradient(self._state_index.decode(state)), float)
        if gradient.shape != self.w.shape:
            raise ValueError(f"gradient gave the shape {gradient.shape}, but w has {self.w.shape}")
        self.w += alpha * (target - old) * gradient
        if self._update_log.is_on:
            self._update_log.add(state, None, old, alpha, target, self.estimate(state, 0))
