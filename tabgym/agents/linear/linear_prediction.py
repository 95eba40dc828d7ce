"""The base of agents that learn state values w·x(s)."""

from typing import Any, Unpack

import numpy as np

from tabgym.agents.bases.prediction import Prediction, PredictionOptions
from tabgym.agents.linear.approximate import Linear
from tabgym.schedules import by_visits
from tabgym.support.aliases import Floats, Space


class LinearPrediction(Linear, Prediction):
    """A `Prediction` whose `move_toward` follows the gradient. `LinearTD` has the keywords."""

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        features: Any = None,
        **options: Unpack[PredictionOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self._use_features(features)
        if options.get("alpha") is None:
            self.alpha = by_visits(1 / self._x.largest_square)

    @property  # type: ignore[misc]
    def v(self) -> Floats:
        """The state values. They come from the weights: assign to w."""
        return np.asarray(self._x.matrix() @ self.w)

    def value(self, obs: Any) -> float:
        """Return w·x(s).

        Args:
            obs: An observation from the environment.
        """
        return float(self.estimate(self.row_of(obs), 0))

    def estimate(self, state: int, action: int) -> float:
        return self._x.dot(self.w, state)

    def move_toward(self, state: int, target: float, rho: float = 1.0) -> None:
        """w ← w + α ρ [target − w·x(S)] x(S)."""
        old, alpha = self.estimate(state, 0), 0.0
        for entry in self._x.entries(state):
            i = self._x.feature[entry]
            self._uses[i] += 1
            alpha = self.alpha_at(self._uses[i])
            self.w[i] += alpha * rho * (target - old) * self._x.amount[entry]
        if self._update_log.is_on and state < self.n_states:
            self._update_log.add(state, None, old, alpha, target, self.estimate(state, 0))
