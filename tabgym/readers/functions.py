"""Turn dictionaries and transition functions into models."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.mdp.model import Model, Outcomes, require_size
from tabgym.mdp.probabilities import start_distribution
from tabgym.spaces import MAX_PAIRS, index_of
from tabgym.support import checks


def from_dict(table: Any, start: Any) -> Model:
    """Read a table in Gymnasium's toy-text form. See `MDP.from_dict`."""
    rows = {
        (checks.integer("a state of P", state), checks.integer("an action of P", action)): row
        for state, by_action in _items(table)
        for action, row in _items(by_action)
    }
    n_states = 1 + max((int(state) for state, _ in _items(table)), default=-1)
    n_actions = 1 + max((action for _, action in rows), default=-1)
    require_size(n_states, n_actions)
    entries = [
        (state * n_actions + action, *outcome)
        for (state, action), row in sorted(rows.items())
        for outcome in _read(row, state, action, float)
    ]
    return Model(n_states, n_actions, _columns(entries), start)


def from_function(
    transitions: Callable[[Any, Any], Any], states: Any, actions: Any, start: Any, max_states: int
) -> Model:
    """Tabulate a transition function. See `MDP.from_function`."""
    if actions is None:
        raise TypeError("from_function needs actions=: a count, a space or a list of labels")
    action_names = _Names("actions", actions)
    if states is None:
        return _from_reachable(transitions, action_names, start, max_states)
    state_names = _Names("states", states)
    n_states, n_actions = require_size(state_names.size, action_names.size)
    entries = [
        (s * n_actions + a, *outcome)
        for s, state in enumerate(state_names.labels)
        for a, action in enumerate(action_names.labels)
        for outcome in _read(transitions(state, action) or (), state, action, state_names.index)
    ]
    return Model(
        n_states,
        n_actions,
        _columns(entries),
        0 if start is None else start_distribution(start, n_states, state_names.index),
        observation_space=state_names.space,
        action_space=action_names.space,
        state_labels=state_names.labels,
        action_labels=action_names.labels,
    )


def _from_reachable(
    transitions: Callable[[Any, Any], Any], actions: "_Names", start: Any, max_states: int
) -> Model:
    """Number the states that a search from the start meets: any numbers sorted, then the rest."""
    if start is None or isinstance(start, (list, set, np.ndarray)):
        raise ValueError(
            "without states=, start must be a hashable state, such as a tuple, or a dict from "
            "states to probabilities"
        )
    limit = min(checks.integer("max_states", max_states, 1), MAX_PAIRS // actions.size)
    weights = dict(start) if hasattr(start, "keys") else {start: 1}
    found = {state: s for s, state in enumerate(weights)}
    # A state that is entered only as the episode ends is numbered, but never asked about.
    queue, queued = list(found), set(found)
    entries = []
    for state in queue:
        for a, action in enumerate(actions.labels):
            row = transitions(state, action) or ()
            for chance, after, reward, ends in _read(row, state, action, _hashable):
                if chance == 0:
                    continue
                number = found.setdefault(after, len(found))
                entries.append((found[state] * actions.size + a, chance, number, reward, ends))
                if not ends and after not in queued:
                    queued.add(after)
                    queue.append(after)
                if number >= limit:
                    raise ValueError(
                        f"more than {limit:,} states can be reached, such as {after!r}: bound "
                        f"what grows, or raise max_states (a model has at most {MAX_PAIRS:,} pairs)"
                    )
    labels = sorted(found, key=lambda state: _sort_key(state) or (2,))
    places = np.argsort([found[state] for state in labels])
    outcomes = _columns(entries)
    before, action = np.divmod(outcomes.pair, actions.size)
    outcomes = outcomes._replace(
        pair=places[before] * actions.size + action,
        next_state=places[outcomes.next_state.astype(int)],
    )
    return Model(
        len(found),
        actions.size,
        outcomes.select(np.argsort(outcomes.pair, kind="stable")),
        dict(zip(places.tolist(), weights.values(), strict=False)),
        action_space=actions.space,
        state_labels=labels,
        action_labels=actions.labels,
    )


def _sort_key(state: Any) -> tuple[Any, ...] | None:
    """What orders numbers and tuples of them. Other states have no order."""
    if type(state) is int or isinstance(state, (Real, np.bool_)):
        return 0, state
    if isinstance(state, tuple) and None not in (parts := tuple(map(_sort_key, state))):
        return 1, parts
    return None


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _hashable(state: Any) -> Any:
    hash(state)
    return state


def _read(
    row: Any, state: Any, action: Any, index: Callable[[Any], Any]
) -> Iterator[tuple[float, Any, float, bool]]:
    """Check a pair's outcomes, and pass each next state through `index`."""
    for outcome in row:
        try:
            probability, next_state, reward, terminated = outcome
            if terminated not in (True, False):
                raise ValueError(f"terminated is {terminated!r}")
            entry = (float(probability), index(next_state), float(reward), terminated)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"state {state!r}, action {action!r}: {outcome!r} is not a valid "
                f"(probability, next_state, reward, terminated): {error}"
            ) from None
        yield entry


def _columns(entries: Sequence[tuple[Any, ...]]) -> Outcomes:
    pair, *columns = np.array(entries, float).reshape(-1, 5).T
    return Outcomes(pair.astype(int), *columns)


class _Names:
    """States or actions given as a count, a space or labels."""

    def __init__(self, name: str, given: Any) -> None:
        self._name, self._listed = name, None
        if not isinstance(given, gym.Space):
            if isinstance(given, Iterable):
                self._listed = given if isinstance(given, range) else list(given)
                given = len(self._listed)
            given = gym.spaces.Discrete(
                checks.integer(f"the number of {name}", given, 1, MAX_PAIRS)
            )
        self.space, self._index = given, index_of(given)
        self.size = self._index.size

    @cached_property
    def labels(self) -> Sequence[Any]:
        """Built on demand, so that a model past the limit is refused first."""
        if self._listed is None:
            if self.space == gym.spaces.Discrete(self.size):
                return range(self.size)
            return [self._index.decode(index) for index in range(self.size)]
        if len(set(self._listed)) < self.size:
            raise ValueError(f"{self._name} lists the same label twice")
        return list(self._listed)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def index(self, label: Any) -> int:
        if self._listed is None:
            return self._index.encode(label)
        if label not in self._positions:
            raise ValueError(f"{label!r} is not among the {self._name}")
        return self._positions[label]
