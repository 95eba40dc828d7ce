"""Turn dictionaries, arrays and transition functions into models."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from tabgym.mdp.model import Model, Outcomes, require_size
from tabgym.spaces import MAX_PAIRS, index_of
from tabgym.support import checks


def from_dict(table: Any, start: ArrayLike) -> Model:
    """Read a table in Gymnasium's toy-text form. See `MDP.from_dict`."""
    rows = {
        (checks.integer("a state of P", state), checks.integer("an action of P", action)): row
        for state, by_action in _items(table)
        for action, row in _items(by_action)
    }
    n_states = 1 + max((int(state) for state, _ in _items(table)), default=-1)
    n_actions = 1 + max((action for _, action in rows), default=-1)
    require_size(n_states, n_actions)
    return Model(n_states, n_actions, _tabulate(sorted(rows.items()), n_actions, float), start)


def from_function(
    transitions: Callable[[Any, Any], Any], states: Any, actions: Any, start: Any
) -> Model:
    """Tabulate a transition function. See `MDP.from_function`."""
    state_names, action_names = _Names("states", states), _Names("actions", actions)
    n_states, n_actions = require_size(state_names.size, action_names.size)
    state_labels, action_labels = state_names.labels(), action_names.labels()
    rows = (
        ((s, a), transitions(state, action) or ())
        for s, state in enumerate(state_labels)
        for a, action in enumerate(action_labels)
    )
    outcomes = _tabulate(rows, n_actions, state_names.index)
    weights = np.zeros(n_states)
    if isinstance(start, Mapping) and not isinstance(states, gym.spaces.Dict):
        weights[[state_names.index(state) for state in start]] = list(start.values())
    else:
        weights[0 if start is None else state_names.index(start)] = 1
    mdp = Model(
        n_states,
        n_actions,
        outcomes,
        weights,
        observation_space=state_names.space,
        action_space=action_names.space,
    )
    mdp.state_labels, mdp.action_labels = state_labels, action_labels
    return mdp


def from_arrays(
    p: Any, r: Any, start: ArrayLike, legal: ArrayLike | None, terminal: Iterable[int]
) -> Model:
    """Read dense or sparse arrays. See `MDP.from_arrays`."""
    from scipy import sparse

    p = p if sparse.issparse(p) else np.asarray(p, float)
    n_states, n_actions = _shape(p, sparse.issparse(p))
    ends = np.zeros(n_states, bool)
    terminal = list(terminal)
    if np.shape(terminal) == ends.shape and np.asarray(terminal).dtype == bool:
        terminal = np.flatnonzero(terminal).tolist()
    ends[[checks.integer("a terminal state", s, 0, n_states - 1) for s in terminal]] = True
    allowed = np.ones((n_states, n_actions), bool) if legal is None else np.array(legal, bool)
    if allowed.shape != (n_states, n_actions):
        raise ValueError(f"legal must have shape {(n_states, n_actions)}, not {allowed.shape}")
    allowed[ends] = False

    matrix = sparse.csr_array(p.reshape(-1, n_states), dtype=float)
    counts = np.diff(matrix.indptr)
    if (empty := allowed & (counts == 0).reshape(allowed.shape)).any():
        state, action = np.argwhere(empty)[0]
        raise ValueError(
            f"state {state}, action {action}: probabilities sum to 0, not 1; "
            "if that is meant, say so with legal= or terminal="
        )
    pair = np.repeat(np.arange(allowed.size, dtype=np.int32), counts)
    r = sparse.csr_array(r) if sparse.issparse(r) else np.asarray(r, float)
    if r.shape == allowed.shape:
        reward = r[np.divmod(pair, n_actions)]
    elif r.shape == p.shape:
        reward = (r if r.ndim == 2 else r.reshape(-1, n_states))[pair, matrix.indices]
    else:
        raise ValueError(f"R must have shape {allowed.shape} or {p.shape}, not {r.shape}")
    outcomes = Outcomes(pair, matrix.data, matrix.indices, reward, ends[matrix.indices])
    return Model(n_states, n_actions, outcomes.select(allowed.ravel()[pair]), start)


def _shape(p: Any, is_sparse: bool) -> tuple[int, int]:
    if is_sparse and p.ndim == 2 and p.shape[1] and p.shape[0] % p.shape[1] == 0:
        return require_size(p.shape[1], p.shape[0] // p.shape[1])
    if not is_sparse and p.ndim == 3 and p.shape[0] == p.shape[2]:
        return require_size(*p.shape[:2])
    hint = ": for (A, S, S), pass P.transpose(1, 0, 2)" if p.ndim == 3 else ""
    raise ValueError(f"P must be dense (S, A, S) or sparse (S * A, S), not {p.shape}{hint}")


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _tabulate(
    rows: Iterable[tuple[tuple[int, int], Any]], n_actions: int, index: Callable[[Any], float]
) -> Outcomes:
    entries = []
    for (state, action), row in rows:
        for outcome in row:
            try:
                probability, next_state, reward, terminated = outcome
                if terminated not in (True, False):
                    raise ValueError(f"terminated is {terminated!r}")
                entry = (float(probability), index(next_state), float(reward), terminated)
            except (TypeError, ValueError) as error:
                raise ValueError(
                    f"state {state}, action {action}: {outcome!r} is not a valid "
                    f"(probability, next_state, reward, terminated): {error}"
                ) from None
            entries.append((state * n_actions + action, *entry))
    pair, *columns = np.array(entries, float).reshape(-1, 5).T
    return Outcomes(pair.astype(int), *columns)


class _Names:
    """States or actions given as a count, a space or labels."""

    def __init__(self, name: str, given: Any) -> None:
        self._labels = None
        if not isinstance(given, gym.Space):
            if isinstance(given, Iterable):
                self._labels = given if isinstance(given, range) else list(given)
                given = len(self._labels)
            given = gym.spaces.Discrete(
                checks.integer(f"the number of {name}", given, 1, MAX_PAIRS)
            )
        self.space, self._index = given, index_of(given)
        self.size = self._index.size
        self._name = name
        self._positions: dict[Any, int] = {}

    def labels(self) -> Sequence[Any]:
        if self._labels is None:
            if self.space == gym.spaces.Discrete(self.size):
                return range(self.size)
            return [self._index.decode(index) for index in range(self.size)]
        self._positions = {label: index for index, label in enumerate(self._labels)}
        if len(self._positions) < self.size:
            raise ValueError(f"{self._name} lists the same label twice")
        return list(self._labels)

    def index(self, label: Any) -> int:
        if self._labels is None:
            return self._index.encode(label)
        if label not in self._positions:
            raise ValueError(f"{label!r} is not among the {self._name}")
        return self._positions[label]
