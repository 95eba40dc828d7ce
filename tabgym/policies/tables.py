"""Policies as tables of action probabilities."""

from typing import Any

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.model import Model
from tabgym.mdp.simulator import acting_pairs
from tabgym.support import checks
from tabgym.support.aliases import Bools, Floats, Ints


def probability_table(policy: Any, legal: Bools, name: str = "policy") -> Floats:
    """Return action indices, or a table of probabilities, as a checked (S, A) table.

    States with no legal action get a row of zeros, whatever the policy says there.
    """
    n_states, n_actions = legal.shape
    given, live = np.asarray(policy), legal.any(axis=1)
    if given.dtype.kind not in "biuf" or given.shape not in (legal.shape, (n_states,)):
        raise ValueError(
            f"{name} must be {n_states} action indices or a ({n_states}, {n_actions}) table of "
            f"probabilities, not an array of {given.dtype} with shape {given.shape}"
        )
    table = (given[:, None] == np.arange(n_actions) if given.ndim == 1 else given).astype(float)
    table[~live] = 0
    totals = table.sum(axis=1)
    wrong = live & ~((np.abs(totals - 1) <= 1e-6) & (table >= 0).all(axis=1))
    if wrong.any():
        state = wrong.argmax()
        expected = "a probability distribution" if given.ndim == 2 else f"in range({n_actions})"
        raise ValueError(f"{name} at state {state} is {given[state]}, which is not {expected}")
    if table[~legal].any():
        state, action = np.argwhere((table > 0) & ~legal)[0]
        raise ValueError(f"{name} takes action {action} in state {state}, where it is not legal")
    return np.ascontiguousarray(normalised(table))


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
    legal = q > -np.inf if legal is None else legal
    best = legal & (q == np.where(legal, q, -np.inf).max(axis=1, keepdims=True))
    return (1 - epsilon) * normalised(best) + epsilon * normalised(legal)


def one_hot(mdp: MDP, actions: Ints) -> Floats:
    """The (S, A) table of a deterministic policy, in which -1 gives a row of zeros."""
    return np.asarray(actions[:, None] == np.arange(mdp.n_actions), float)


def as_acted(mdp: Model, table: Floats | Bools) -> Floats:
    """Give each illegal action's weight to the legal one that an environment takes in its place."""
    acted = np.bincount(acting_pairs(mdp), table.ravel(), table.size)
    return np.asarray(acted, float).reshape(table.shape)
