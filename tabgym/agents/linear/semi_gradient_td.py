"""Semi-gradient TD(0) on any differentiable value function (Sutton & Barto, §9.3)."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.base import Space
from tabgym.agents.linear.approximate import FROM_WEIGHTS, Approximate
from tabgym.agents.prediction import Prediction, PredictionOptions
from tabgym.agents.protocol import Formula
from tabgym.parts.features import NO_TABLE
from tabgym.spaces import RecentIndex
from tabgym.support.arrays import Floats


class SemiGradientTD(Approximate, Prediction):
    """Semi-gradient TD(0) on a value function of your own (Sutton & Barto, §9.3).

    w ← w + α [R + γ v̂(S′, w) − v̂(S, w)] ∇v̂(S, w).

    A subclass writes `value` and `gradient`. It runs in Python.

    Args:
        w: The weights to start from, in an array of any shape.
        **options: The keywords of `Prediction`, except for `initial_value` and `max_states`. Here
            `alpha` defaults to 0.01, and a schedule by visits counts all steps.
    """

    saved_settings = ("w",)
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

    @property
    def v(self) -> Floats:
        """The value of each state."""
        if isinstance(self.states, RecentIndex):
            raise ValueError(NO_TABLE)
        return np.array([self.estimate(state, 0) for state in range(self.n_states)])

    @v.setter
    def v(self, table: Floats) -> None:
        raise AttributeError(FROM_WEIGHTS)

    def estimate(self, state: int, action: int) -> float:
        return float(self.value(self.states.decode(state)))

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.estimate(next_state, 0)
        old, alpha = self.estimate(state, 0), self.alpha_at(self.steps)
        gradient = np.asarray(self.gradient(self.states.decode(state)), float)
        if gradient.shape != self.w.shape:
            raise ValueError(f"gradient gave the shape {gradient.shape}, but w has {self.w.shape}")
        self.w += alpha * (target - old) * gradient
        if self._notes.is_on:
            self._notes.add(state, None, old, alpha, target, self.estimate(state, 0))
