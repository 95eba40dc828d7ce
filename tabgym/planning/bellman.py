"""The Bellman operators and what follows from them (Sutton & Barto, §3.5, §3.6 and §4.2)."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tabgym.mdp import MDP
from tabgym.mdp.slabs import Slab
from tabgym.parts.policies import probability_table
from tabgym.planning.named_policy import named_table
from tabgym.planning.problem import Problem, as_mdp
from tabgym.support import checks
from tabgym.support.arrays import Array, Floats, Ints
from tabgym.support.threads import in_threads


def q_from_v(mdp: Problem, v: ArrayLike, gamma: float) -> Floats:
    """Look one step ahead: q(s, a) = Σ p(s′, r | s, a) [r + γ v(s′)].

    Args:
        mdp: An MDP, an environment or an id.
        v: A value for each state.
        gamma: The discount.

    Returns:
        An (S, A) table, which is -inf where the action is not legal.
    """
    mdp = as_mdp(mdp)
    gamma, values = checks.number("gamma", gamma, 0, 1), np.asarray(v, float)
    if values.shape != (mdp.n_states,):
        raise ValueError(f"v must have shape ({mdp.n_states},), not {values.shape}")
    return _look_ahead(mdp, mdp.reward, gamma * values, -np.inf)


def term_sizes(mdp: MDP, v: Floats, gamma: float) -> Floats:
    """Σ p(s′, r | s, a) [|r| + γ |v(s′)|], the scale on which q(s, a) is rounded and compared."""
    return _look_ahead(mdp, mdp.reward_size, gamma * np.abs(v), 0.0)


def _look_ahead(mdp: MDP, now: Floats, later: Floats, if_illegal: float) -> Floats:
    q = np.empty(now.shape)

    def fill(slab: Slab) -> None:
        future = (slab.p @ later).reshape(-1, mdp.n_actions) if has_future else 0.0
        np.add(future, now[slab.states], out=q[slab.states])
        q[slab.states][~mdp.legal[slab.states]] = if_illegal

    has_future = later.any()
    in_threads(fill, mdp.slabs)
    return q


def bellman_optimality(mdp: Problem, v: ArrayLike, gamma: float) -> Floats:
    """Apply the Bellman optimality operator: (T v)(s) = max q(s, ·).

    Args:
        mdp: An MDP, an environment or an id.
        v: A value for each state.
        gamma: The discount.

    Returns:
        The new value of each state, which is 0 where there is no action.
    """
    mdp = as_mdp(mdp)
    return best_values(mdp, q_from_v(mdp, v, gamma))


def bellman_expectation(mdp: Problem, v: ArrayLike, policy: ArrayLike, gamma: float) -> Floats:
    """Apply a policy's Bellman operator: (T v)(s) = Σ π(a | s) q(s, a).

    Args:
        mdp: An MDP, an environment or an id.
        v: A value for each state.
        policy: Action indices, or an (S, A) table of probabilities.
        gamma: The discount.

    Returns:
        The new value of each state.
    """
    mdp = as_mdp(mdp)
    return expected_values(policy_table(mdp, policy), q_from_v(mdp, v, gamma))


def bellman_residual(mdp: Problem, v: ArrayLike, gamma: float) -> float:
    """Measure how far some values are from solving the Bellman optimality equation.

    Args:
        mdp: An MDP, an environment or an id.
        v: A value for each state.
        gamma: The discount.

    Returns:
        The largest of |T v − v|, which is 0 for the optimal values.
    """
    return float(np.abs(bellman_optimality(mdp, v, gamma) - np.asarray(v)).max())


def advantage(mdp: Problem, v: ArrayLike, gamma: float) -> Floats:
    """Return how much better than its state each action looks: q(s, a) − v(s).

    Args:
        mdp: An MDP, an environment or an id.
        v: A value for each state.
        gamma: The discount.

    Returns:
        An (S, A) table, which is -inf where the action is not legal.
    """
    return np.asarray(q_from_v(mdp, v, gamma) - np.reshape(v, (-1, 1)))


def best_values(mdp: MDP, q: Array) -> Array:
    """max q(s, ·), and 0 where there is no action."""
    if mdp.n_actions >= 32:
        return np.where(mdp.live, q.max(axis=1), 0)
    # NumPy reduces a short last axis far more slowly than it compares columns that are in cache.
    tops = [reduce(np.maximum, q[row : row + 4096].T) for row in range(0, len(q), 4096)]
    return np.where(mdp.live, np.concatenate(tops), 0)


def expected_values(table: Floats, q: Floats) -> Floats:
    """Σ π(a | s) q(s, a), in which an action never taken may be worth -inf."""
    return np.asarray((table * np.where(table > 0, q, 0)).sum(axis=1))


def one_hot(mdp: MDP, actions: Ints) -> Floats:
    """The (S, A) table of a deterministic policy, in which -1 gives a row of zeros."""
    return np.asarray(actions[:, None] == np.arange(mdp.n_actions), float)


class ByState(np.ndarray[Any, Any]):
    """Marks a policy table whose rows are states. Those of a user's table may be observations."""


def policy_table(mdp: MDP, policy: Any) -> Floats:
    """A user's policy as a checked table. States that look alike get the same row."""
    if isinstance(policy, Mapping):
        return probability_table(named_table(mdp, policy), mdp.legal)
    given = np.asarray(policy)
    lengths = (mdp.states.size,) if mdp.has_hidden_state else (mdp.n_states, mdp.states.size)
    if given.ndim and len(given) in lengths and not isinstance(policy, ByState):
        given = given[mdp.observed]
    return probability_table(given, mdp.legal)


def timed_policy_table(mdp: MDP, policy: Any, horizon: int) -> Floats:
    """`policy_table`, or one for each time step if the policy has a row or a table for each."""
    if isinstance(policy, Mapping):
        return policy_table(mdp, policy)
    given = np.asanyarray(policy)
    has_timed_actions = given.shape == (horizon, mdp.n_states) and given.dtype.kind in "iu"
    if has_timed_actions or (given.ndim == 3 and len(given) >= horizon):
        return np.stack([policy_table(mdp, row) for row in given[:horizon]])
    return policy_table(mdp, given)
