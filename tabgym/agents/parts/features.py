"""The feature vectors x(s) of a linear agent, kept as sparse rows."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.compiler.intrinsics import is_compiled
from tabgym.features import TileCoding
from tabgym.spaces import Index, RecentIndex
from tabgym.support.aliases import Floats, Ints

MAX_ENTRIES, MAX_CALLS = 20_000_000, 5_000_000
NO_TABLE = "a continuous space has no table of states: ask for agent.value(obs)"


@unchecked
class FeatureRows(Compilable):
    """For each entry of `entries(state)`, feature number `feature[entry]` is `amount[entry]`.

    Attributes:
        size: The number of features.
        largest_square: The largest x·x, but at least 1. A step size above its inverse overshoots.
    """

    def __init__(self, matrix: Any, n_states: int) -> None:
        from scipy import sparse

        x = sparse.csr_array(matrix, dtype=float, copy=True)
        if x.ndim != 2 or x.shape[0] != n_states or not np.isfinite(x.data).all():
            raise ValueError(f"features must be finite, with {n_states} rows, not {x.shape}")
        x.check_format()
        x.sum_duplicates()
        self.first, self.feature, self.amount = x.indptr.astype(int), x.indices.astype(int), x.data
        self.n_states, self.size = x.shape
        self.largest_square = max(1.0, float(x.power(2).sum(axis=1).max()))

    def entries(self, state: int) -> range:
        """Where the state's non-zero features are kept."""
        return range(self.first[state], self.first[state + 1])

    def row_for(self, state: int, action: int) -> int:
        """The row whose features give a pair its value."""
        return state

    def column_for(self, action: int) -> int:
        """The column of weights that does."""
        return action

    def dot(self, w: Floats, state: int) -> float:
        """w·x(s)."""
        value = 0.0
        for entry in self.entries(state):
            value += w[self.feature[entry]] * self.amount[entry]
        return value

    def dot_each(self, w: Floats, state: int, table: Floats) -> None:
        """Set table[s, a] to w·x(s) for each column a of the weights."""
        for action in range(w.shape[1]):
            value = 0.0
            for entry in self.entries(state):
                value += w[self.feature[entry], action] * self.amount[entry]
            table[state, action] = value

    def lasting_row(self, state: int, step: int) -> int:
        """A row that will hold this state's features until the episode ends."""
        return state

    def are_groups(self) -> bool:
        """Whether each state has just one feature, which is 1."""
        return bool((np.diff(self.first) == 1).all() and (self.amount == 1).all())

    def matrix(self) -> Any:
        """All the rows, as a SciPy sparse matrix."""
        from scipy import sparse

        return sparse.csr_array((self.amount, self.feature, self.first), (self.n_states, self.size))


@unchecked
class PairRows(FeatureRows):
    """The features x(s, a), in row s × A + a. All actions share one vector of weights.

    Attributes:
        names: What each feature is called, if a function gave them in a dict.
    """

    saved_state = ("names",)

    def __init__(self, features: Any, states: Index, actions: Index) -> None:
        self.names: list[Any] = []
        self.n_actions, pairs = actions.size, states.size * actions.size
        if callable(features):
            features = self._tabulated(features, states, actions)
        elif np.ndim(features) == 3:
            if (shape := np.shape(features)) != (wanted := (states.size, actions.size, shape[2])):
                raise ValueError(f"features must have the shape {wanted}, not {shape}")
            features = np.reshape(features, (pairs, -1))
        super().__init__(features, pairs)

    def row_for(self, state: int, action: int) -> int:
        return state * self.n_actions + action

    def column_for(self, action: int) -> int:
        return 0

    def dot_each(self, w: Floats, state: int, table: Floats) -> None:
        for action in range(self.n_actions):
            table[state, action] = self.dot(w, self.row_for(state, action))

    def _tabulated(self, function: Callable[..., Any], states: Index, actions: Index) -> Any:
        from scipy import sparse

        if states.size * actions.size > MAX_CALLS:
            raise ValueError(
                f"features is called for every state and action, and {states.size:,} "
                f"x {actions.size:,} is past the limit of {MAX_CALLS:,}: give a sparse matrix"
            )
        columns: dict[Any, int] = {}
        first, feature, amount, forms = [0], [], list[float](), set()
        spaces = (map(index.decode, range(index.size)) for index in (states, actions))
        for obs, action in itertools.product(*spaces):
            is_named = isinstance(x := function(obs, action), Mapping)
            x = x if is_named else dict(enumerate(np.ravel(x).tolist()))
            forms.add("a dict" if is_named else f"{len(x)} numbers")
            if not all(map(math.isfinite, x.values())):
                raise ValueError(f"features{obs, action} must be finite, not {[*x.values()]}")
            feature += [columns.setdefault(name, len(columns)) for name in x]
            amount += x.values()
            first.append(len(feature))
        if len(forms) > 1:
            raise ValueError(
                f"features gave {min(forms)} for one pair and {max(forms)} for another"
            )
        if not columns:
            raise ValueError("features gave no feature for any state and action")
        self.names = list(columns) if is_named else []
        matrix = sparse.csr_array(
            (np.array(amount, float), feature, first), (len(first) - 1, len(columns))
        )
        matrix.eliminate_zeros()
        return matrix


class RecentRows(FeatureRows):
    """The binary features of the last few observations of a continuous space."""

    saved_state = ("active",)

    def __init__(self, coding: TileCoding, n_states: int) -> None:
        self.n_states, self.size, self.largest_square = n_states, coding.size, coding.tilings
        self.active = np.zeros((n_states, coding.tilings), np.int64)

    @property
    def active(self) -> Ints:
        """The features that are 1 in each row."""
        return self._active

    @active.setter
    def active(self, rows: Ints) -> None:
        self._active, self.feature, self.amount = rows, rows.flatten(), np.ones(rows.size)
        self.first = np.arange(len(rows) + 1) * rows.shape[1]

    def fill(self, row: int, active: Ints) -> None:
        """Give a row other features."""
        first = row * len(active)
        self._active[row] = self.feature[first : first + len(active)] = active

    def dot(self, w: Floats, state: int) -> float:
        return float(w[self._active[state]].sum())

    def dot_each(self, w: Floats, state: int, table: Floats) -> None:
        table[state] = w[self._active[state]].sum(axis=0)

    def lasting_row(self, state: int, step: int) -> int:
        row: int = self.n_states + step
        if not is_compiled() and row >= len(self._active):  # Compiled code stops at the index.
            self.active = np.concatenate([self._active, self._active])
        self.fill(row, self._active[state])
        return row

    def matrix(self) -> Any:
        raise ValueError(NO_TABLE)


def feature_rows(features: Any, states: Index, actions: Index | None) -> FeatureRows:
    """Make the rows from a coding or a matrix, or one-hot ones from None.

    With `actions`, the features may be those of a state and an action.
    """
    from scipy import sparse

    if isinstance(states, RecentIndex):
        if not isinstance(features, TileCoding):
            raise ValueError("a continuous space takes a TileCoding or a StateAggregation")
        return RecentRows(features, states.size)
    if callable(features) or np.ndim(features) == 3:
        if actions is None:
            raise ValueError(
                "features of a state and an action are for linear control, not prediction"
            )
        return PairRows(features, states, actions)
    if actions and actions.size > 1 and np.shape(features)[:1] == (states.size * actions.size,):
        return PairRows(features, states, actions)
    if features is None:
        features = sparse.eye_array(states.size)
    elif isinstance(features, TileCoding):
        if states.size * features.tilings > MAX_ENTRIES:
            raise ValueError(
                f"states times tilings may be at most {MAX_ENTRIES:,}: use fewer of either"
            )
        active = np.concatenate([features.active(states.decode(s)) for s in range(states.size)])
        rows = np.ones(len(active)), active, np.arange(states.size + 1) * features.tilings
        features = sparse.csr_array(rows, (states.size, features.size))
    return FeatureRows(features, states.size)
