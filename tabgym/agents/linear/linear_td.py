"""Linear semi-gradient TD(0) (Sutton & Barto, §9.3 and §9.4)."""

from typing import Any, Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.prediction import Prediction, PredictionOptions
from tabgym.agents.protocol import Formula
from tabgym.schedules import by_visits
from tabgym.spaces import GrowingIndex
from tabgym.support.arrays import Floats


class LinearTD(Prediction):
    """w ← w + α [R + γ w·x(S′) − w·x(S)] x(S).

    A schedule by visits counts the steps on which each feature was non-zero. The default one is
    divided by the largest x·x, so that no step overshoots. `initial_value` sets the weights.

    Args:
        features: A row x(s) for each state, dense or SciPy sparse. By default one-hot, as in TD0.
    """

    saved_settings = ("features",)
    saved_state = ("w", "uses")
    learns_v = False
    update_formula = Formula("R + γ w·x(S′)")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        features: Any = None,
        **options: Unpack[PredictionOptions],
    ) -> None:
        from scipy import sparse

        super().__init__(observation_space, action_space, **options)
        if isinstance(self.states, GrowingIndex):
            raise ValueError("LinearTD needs a row of features for every state: it cannot grow")
        given = sparse.eye_array(self.n_states) if features is None else features
        x = sparse.csr_array(given, dtype=float, copy=True)
        if x.ndim != 2 or x.shape[0] != self.n_states or not np.isfinite(x.data).all():
            raise ValueError(f"features must be finite, with {self.n_states} rows, not {x.shape}")
        x.sum_duplicates()
        self.first, self.feature, self.x = x.indptr.astype(int), x.indices.astype(int), x.data
        self.w = self.initial_table(x.shape[1])
        self.uses = np.zeros(x.shape[1], np.int64)
        if options.get("alpha") is None:
            self.alpha = by_visits(1 / max(1.0, x.power(2).sum(axis=1).max()))

    @property
    def features(self) -> Any:
        """The rows x(s), as a sparse matrix."""
        from scipy import sparse

        return sparse.csr_array((self.x, self.feature, self.first), (self.n_states, len(self.w)))

    @property
    def v(self) -> Floats:
        """The value w·x(s) of each state."""
        states = np.repeat(np.arange(self.n_states), np.diff(self.first))
        return np.asarray(np.bincount(states, self.x * self.w[self.feature], self.n_states), float)

    @v.setter
    def v(self, table: Floats) -> None:
        raise AttributeError("LinearTD's values come from its weights: assign to w")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.estimate(next_state, 0)
        self.move_toward(state, target)

    def move_toward(self, state: int, target: float) -> None:
        old = self.estimate(state, 0)
        for entry in range(self.first[state], self.first[state + 1]):
            i = self.feature[entry]
            self.uses[i] += 1
            self.w[i] += self.alpha_at(self.uses[i]) * (target - old) * self.x[entry]
        if self._notes.is_on:
            self._notes.add(
                state, None, old, self.step_size(state), target, self.estimate(state, 0)
            )

    def estimate(self, state: int, action: int) -> float:
        value = 0.0
        for entry in range(self.first[state], self.first[state + 1]):
            value += self.w[self.feature[entry]] * self.x[entry]
        return value
