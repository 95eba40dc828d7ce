"""What agents share whose values come from weights, and whose observations may be continuous."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.base import Space
from tabgym.agents.protocol import Learned
from tabgym.agents.value_learner import ValueLearner
from tabgym.features import TileCoding
from tabgym.parts.features import RecentRows, feature_rows
from tabgym.spaces import GrowingIndex, Index, RecentIndex, is_continuous
from tabgym.support.arrays import Floats

FROM_WEIGHTS = "this agent's values come from its weights: assign to w"


class Approximate(ValueLearner):
    """An agent with weights `w`. In a continuous space, its rows are its latest observations."""

    saved_state: ClassVar[tuple[str, ...]] = ("w", "recent")
    _w: Floats

    @property
    def w(self) -> Floats:
        """The weights. Assign others of the same shape for a warm start."""
        return self._w

    @w.setter
    def w(self, weights: ArrayLike) -> None:
        weights = np.array(weights, float, order="C")
        if weights.shape != self._w.shape:
            raise ValueError(f"w needs the shape {self._w.shape}, not {weights.shape}")
        self._w = weights

    @property
    def recent(self) -> tuple[list[str], list[int]] | None:
        """Which observations have a row, for saving. None if the space is discrete."""
        states = self.states
        return (states.keys, states.order) if isinstance(states, RecentIndex) else None

    @recent.setter
    def recent(self, saved: Any) -> None:
        if isinstance(self.states, RecentIndex):
            self.states.keys, self.states.order = saved

    def index_states(self, space: Space, max_states: int | None) -> Index:
        if max_states is None and is_continuous(space):
            return RecentIndex(space, self.take_row)
        states = super().index_states(space, max_states)
        if isinstance(states, GrowingIndex):
            name = type(self).__name__
            raise ValueError(f"{name} needs a row of features for every state: it cannot grow")
        return states

    def new_values(self, *shape: int) -> Floats:
        # `initial_value` is for the weights.
        return np.zeros((self.n_states, *shape))

    def take_row(self, row: int, obs: Any) -> None:
        """Forget the observation that had this row, as `obs` is about to take it."""
        if row == self.last_state:
            self.end_episode()
        self.legal[row], self.visits[row] = True, 0

    def row_of(self, obs: Any) -> int:
        return self.states.find(obs) if isinstance(self.states, RecentIndex) else self.state_of(obs)

    def learned_values(self) -> Learned:
        if isinstance(self.states, RecentIndex):
            return Learned()
        # Traces belong to weights here, so they say nothing about states.
        return super().learned_values()._replace(traces=None)


class Linear(Approximate):
    """An agent whose values are w·x(s).

    Attributes:
        x: The features of each state.
        uses: On how many steps each weight's feature was non-zero. A step size counts these.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("features",)
    saved_state: ClassVar[tuple[str, ...]] = ("uses", "x")

    def use_features(self, features: Any, *shape: int) -> None:
        """Make the rows of features, and weights of this shape for each feature."""
        if features is None and isinstance(self.states, RecentIndex):
            features = TileCoding(self.observation_space)
        self._coding = features if isinstance(features, TileCoding) else None
        self.x = feature_rows(features, self.states)
        self._w = self.initial_table(self.x.size, *shape)
        self.uses = np.zeros(self._w.shape, np.int64)

    @property
    def features(self) -> Any:
        """The tile coding or state aggregation, or else the rows x(s) as a sparse matrix."""
        return self._coding or self.x.matrix()

    def take_row(self, row: int, obs: Any) -> None:
        assert self._coding is not None
        assert isinstance(self.x, RecentRows)
        active = self._coding.active(obs)
        super().take_row(row, obs)
        self.x.fill(row, active)
