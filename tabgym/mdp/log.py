"""Logged transitions, and the model that they suggest."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tabgym.mdp.graph import distances
from tabgym.mdp.mdp import MDP
from tabgym.mdp.model import Outcomes, require_size
from tabgym.spaces import Index
from tabgym.support import checks
from tabgym.support.arrays import Bools, Ints

REQUIRED = ("obs", "action", "reward", "next_obs", "terminated")


class Transition(NamedTuple):
    """One logged step, with observations and the action as indices."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool


def read_log(log: Any, states: Index, actions: Index) -> list[Transition]:
    """Check and encode a whole log, so that a bad row is found before any is used.

    A log is a DataFrame or a dict of arrays with the columns obs, action, reward, next_obs,
    terminated and optionally truncated; or rows of those five or six values, named or in order.
    """
    transitions = []
    for number, given in enumerate(_rows(log)):
        try:
            row = _in_order(given)
            if len(row) not in (5, 6):
                raise ValueError(f"expected {', '.join(REQUIRED)} and optionally truncated")
            obs, action, reward, next_obs, terminated, truncated = (*row, False)[:6]
            if terminated not in (0, 1) or truncated not in (0, 1):
                raise ValueError(
                    f"terminated={terminated!r} and truncated={truncated!r} must be True or False"
                )
            if terminated and (
                next_obs is None or (isinstance(next_obs, float) and np.isnan(next_obs))
            ):
                next_obs = obs  # Nothing follows an ending, so logs often leave it blank.
            transitions.append(
                Transition(
                    states.encode(_whole(obs)),
                    actions.encode(_whole(action)),
                    checks.reward(reward),
                    states.encode(_whole(next_obs)),
                    bool(terminated),
                    bool(truncated),
                )
            )
        except (TypeError, ValueError) as error:
            raise ValueError(f"row {number} of the log: {error}") from None
    if not transitions:
        raise ValueError("the log is empty")
    return transitions


def likeliest_model(transitions: list[Transition], states: Index, actions: Index) -> MDP:
    """Return the maximum-likelihood model, whose episodes start where the logged ones did."""
    n_states, n_actions = require_size(states.size, actions.size)
    columns = map(np.array, zip(*transitions, strict=True))
    state, action, reward, next_state, terminated, truncated = columns

    keys, outcome = np.unique(
        [state * n_actions + action, next_state, terminated], axis=1, return_inverse=True
    )
    pair, following, ends = keys[0], keys[1], keys[2].astype(bool)
    known = _states_with_a_future(pair // n_actions, following, ends, n_states)
    counts = np.bincount(outcome.ravel())
    rewards = np.bincount(outcome.ravel(), reward) / counts
    seen = Outcomes(pair, counts, following, rewards, ends).select(ends | known[following])

    begins = np.concatenate(
        [[True], (terminated | truncated)[:-1] | (state[1:] != next_state[:-1])]
    )
    starts = np.bincount(state[begins], minlength=n_states) * known
    if not starts.any():
        raise ValueError("no episode in the log ends or returns to a state, so nothing is known")
    totals = np.bincount(seen.pair, seen.probability)
    chances = seen.probability / totals[seen.pair]
    # Logs often stop just after a failure, so dropping those rewards would flatter a pair.
    tries = np.bincount(pair, counts)[seen.pair]
    logged = np.bincount(pair, counts * rewards)[seen.pair] / tries
    shortfall = logged - np.bincount(seen.pair, chances * seen.reward)[seen.pair]
    is_partial = totals[seen.pair] < tries
    mdp = MDP(
        n_states,
        n_actions,
        seen._replace(probability=chances, reward=seen.reward + shortfall * is_partial),
        starts / starts.sum(),
        observation_space=states.space,
        action_space=actions.space,
        states=states,
    )
    mdp.is_estimate = True
    return mdp


def _states_with_a_future(state: Ints, following: Ints, ends: Bools, n_states: int) -> Bools:
    """The states from which logged steps can end an episode or go on for ever."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    edges = csr_array(
        (np.ones(len(state[~ends])), (state[~ends], following[~ends])), (n_states,) * 2
    )
    _, component = connected_components(edges, connection="strong")
    lasting = np.zeros(n_states, bool)
    lasting[state[ends | (component[state] == component[following])]] = True
    return distances(edges.T, lasting) < np.inf


def _rows(log: Any) -> Iterable[Any]:
    if not (isinstance(log, Mapping) or hasattr(log, "columns")):
        return list(log)
    columns = [c.values() if isinstance(c, Mapping) else c for c in _named(log)]
    if len(set(map(len, columns))) > 1:
        raise ValueError("the columns of the log differ in length")
    return zip(*columns, strict=True)


def _in_order(row: Any) -> Any:
    if set(REQUIRED) <= set(getattr(row, "_fields", ())):
        row = row._asdict()
    return _named(row) if isinstance(row, Mapping) else row


def _named(source: Any) -> list[Any]:
    if missing := [name for name in REQUIRED if name not in source]:
        raise ValueError(f"there is no column {missing[0]!r}: a log needs {', '.join(REQUIRED)}")
    return [source[name] for name in (*REQUIRED, "truncated") if name in source]


def _whole(value: Any) -> Any:
    """An array that also holds rewards stores its indices as floats."""
    return int(value) if isinstance(value, (float, np.floating)) and value.is_integer() else value
