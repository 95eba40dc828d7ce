"""The base of agents that learn state values w·x(s)."""

from typing import Any, Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.linear.approximate import FROM_WEIGHTS, Linear
from tabgym.agents.prediction import Prediction, PredictionOptions
from tabgym.schedules import by_visits
from tabgym.support.arrays import Floats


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
        self.use_features(features)
        if options.get("alpha") is None:
            self.alpha = by_visits(1 / self.x.largest_square)

    @property
    def v(self) -> Floats:
        """The value w·x(s) of each state."""
        return np.asarray(self.x.matrix() @ self.w)

    @v.setter
    def v(self, table: Floats) -> None:
        raise AttributeError(FROM_WEIGHTS)

    def value(self, obs: Any) -> float:
        """Return w·x(s).

        Args:
            obs: An observation from the environment.
        """
        return float(self.estimate(self.row_of(obs), 0))

    def estimate(self, state: int, action: int) -> float:
        return self.x.dot(self.w, state)

    def move_toward(self, state: int, target: float, rho: float = 1.0) -> None:
        """w ← w + α ρ [target − w·x(S)] x(S)."""
        old, alpha = self.estimate(state, 0), 0.0
        for entry in self.x.entries(state):
            i = self.x.feature[entry]
            self.uses[i] += 1
            alpha = self.alpha_at(self.uses[i])
            self.w[i] += alpha * rho * (target - old) * self.x.amount[entry]
        if self._notes.is_on and state < self.n_states:
            self._notes.add(state, None, old, alpha, target, self.estimate(state, 0))
