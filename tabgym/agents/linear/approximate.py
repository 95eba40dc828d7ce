"""What agents share whose values come from weights, and whose observations may be continuous."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.bases.value_learner import ValueLearner
from tabgym.agents.parts.features import PairRows, feature_rows
from tabgym.agents.reports.learner import Learned
from tabgym.compiler.direct.calling import Direct
from tabgym.features import TileCoding
from tabgym.spaces import GrowingIndex, Index, RecentIndex, is_continuous
from tabgym.support.aliases import Floats, Ints, Space

# `Linear._find_and_give_row` does what this does, and so must not stand in for an override of it.
_PLAIN_TILES = TileCoding.active


class Approximate(ValueLearner):
    """An agent with weights `w`. In a continuous space, its rows are its latest observations."""

    saved_state: ClassVar[tuple[str, ...]] = ("w", "_recent")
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
    def _recent(self) -> tuple[list[str], list[int]] | None:
        """Which observations have a row, for saving. None if the space is discrete."""
        states = self._state_index
        return (states.keys, states.order) if isinstance(states, RecentIndex) else None

    @_recent.setter
    def _recent(self, saved: Any) -> None:
        if isinstance(self._state_index, RecentIndex):
            self._state_index.keys, self._state_index.order = saved

    def _index_states(self, space: Space, max_states: int | None) -> Index:
        if max_states is None and is_continuous(space):
            return RecentIndex(space, self._take_row)
        states = super()._index_states(space, max_states)
        if isinstance(states, GrowingIndex):
            name = type(self).__name__
            raise ValueError(f"{name} needs a row of features for every state: it cannot grow")
        return states

    def new_values(self, *shape: int) -> Floats:
        # `initial_value` is for the weights.
        return np.zeros((self.n_states, *shape))

    def _take_row(self, row: int, obs: Any) -> None:
        """Forget the observation that had this row, as `obs` is about to take it."""
        if row == self.last_state:
            self.end_episode()
        self._masking.legal[row], self.visits[row] = True, 0

    def row_of(self, obs: Any) -> int:
        return (
            self._state_index.find(obs)
            if isinstance(self._state_index, RecentIndex)
            else self._state_of(obs)
        )

    def learned_values(self) -> Learned:
        if isinstance(self._state_index, RecentIndex):
            return Learned()
        # Traces belong to weights here, so they say nothing about states.
        return super().learned_values()._replace(traces=None)


class Linear(Approximate):
    """An agent whose values are w·x(s).

    Attributes:
        _x: The features of each state.
        _uses: On how many steps each weight's feature was non-zero. A step size counts these.
    """

    saved_state: ClassVar[tuple[str, ...]] = ("_uses", "_x")

    def _use_features(self, features: Any, actions: Index | None = None) -> None:
        """Make the rows of features, and the weights: a column for each action, unless shared."""
        if features is None and isinstance(self._state_index, RecentIndex):
            features = TileCoding(self.observation_space)
        self._coding = features if isinstance(features, TileCoding) else None
        self._x = feature_rows(features, self._state_index, actions)
        shape = () if actions is None or isinstance(self._x, PairRows) else (actions.size,)
        self._w = self._initial_table(self._x.size, *shape)
        self._direct_tiles = Direct(Linear._find_and_give_row, type(self))
        self._uses = np.zeros(self._w.shape, np.int64)

    @property
    def features(self) -> Any:
        """The tile coding or state aggregation, or else the rows of features, sparse."""
        return self._coding or self._x.matrix()

    def _take_row(self, row: int, obs: Any) -> None:
        coding: Any = self._coding
        if getattr(coding.active, "__func__", None) is _PLAIN_TILES:
            self._direct_tiles.run(self, row, coding._point(obs))
        else:
            self._give_row(row, coding.active(obs))

    def _find_and_give_row(self, row: int, point: Floats) -> None:
        coding: Any = self._coding
        active = np.zeros(coding.tilings, np.int64)
        coding._find_tiles(point, active)
        self._give_row(row, active)

    def _give_row(self, row: int, active: Ints) -> None:
        rows: Any = self._x
        super()._take_row(row, None)
        rows.fill(row, active)
