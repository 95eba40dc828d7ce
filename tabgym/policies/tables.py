"""Policies as tables of action probabilities."""

from typing import Any

import numpy as np

from tabgym.mdp.model import Model
from tabgym.mdp.simulator import acting_pairs
from tabgym.support import checks
from tabgym.support.aliases import Array, Bools, Floats, Ints


def probability_table(policy: Any, shape: tuple[int, ...], name: str) -> Floats:
    """Return an agent's setting, action indices or probabilities, as a checked table."""
    given = np.asarray(policy)
    if given.dtype.kind not in "biuf" or given.shape not in (shape, shape[:1]):
        raise ValueError(
            f"{name} must be {shape[0]} action indices or a {shape} table of "
            f"probabilities, not an array of {given.dtype} with shape {given.shape}"
        )
    if given.ndim == 1 and (wrong := ~np.isin(given, range(shape[1]))).any():
        state = wrong.argmax()
        raise ValueError(
            f"{name} at state {state} is {given[state]}, which is not in range({shape[1]})"
        )
    return require_chances(
        given[:, None] == range(shape[1]) if given.ndim == 1 else given, True, name
    )


def are_chances(rows: Array) -> Any:
    """Whether each row is a probability distribution."""
    return (np.abs(rows.sum(axis=-1) - 1) <= 1e-6) & (rows >= 0).all(axis=-1)


def require_chances(table: Array, checked: Bools | bool, name: str = "policy") -> Floats:
    """Refuse a table unless its `checked` rows are distributions, and scale away their rounding."""
    if (wrong := checked & ~are_chances(table)).any():
        state = wrong.argmax()
        raise ValueError(
            f"{name} at state {state} is {table[state]}, which is not a probability distribution. "
            "If it holds action values, pass tabgym.greedy(q)"
        )
    return np.ascontiguousarray(normalised(table.astype(float)))


def normalised(weights: Floats | Bools) -> Floats:
    """Scale each row to sum to 1, leaving rows of zeros."""
    totals = weights.sum(axis=1, keepdims=True)
    table: Floats = weights / np.where(totals > 0, totals, 1)
    return table


def epsilon_greedy(q: Floats, epsilon: float = 0.0, legal: Bools | None = None) -> Floats:
    """Return the ε-greedy policy as an (S, A) table of probabilities. Ties share equally.

    Args:
        q: An (S, A) table of action values.
        epsilon: The probability of taking a legal action at random.
        legal: An (S, A) table of the actions that may be taken. By default they are those whose
            value is not -inf.
    """
    epsilon = checks.number("epsilon", epsilon, 0, 1)
    q = np.asarray(q)
    legal = q > -np.inf if legal is None else legal
    best = legal & (q == np.where(legal, q, -np.inf).max(axis=1, keepdims=True))
    return (1 - epsilon) * normalised(best) + epsilon * normalised(legal)


def one_hot(mdp: Model, actions: Ints) -> Floats:
    """The (S, A) table of a deterministic policy, in which -1 gives a row of zeros."""
    return np.asarray(actions[:, None] == np.arange(mdp.n_actions), float)


def as_acted(mdp: Model, table: Floats | Bools) -> Floats:
    """Give each illegal action's weight to the legal one that an environment takes in its place."""
    acted = np.bincount(acting_pairs(mdp), table.ravel(), table.size)
    return np.asarray(acted, float).reshape(table.shape)
