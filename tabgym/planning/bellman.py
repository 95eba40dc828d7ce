"""The Bellman operators and what follows from them (Sutton & Barto, §3.5, §3.6 and §4.2)."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem, as_mdp
from tabgym.mdp import MDP
from tabgym.mdp.slabs import Slab
from tabgym.policies.door import policy_table
from tabgym.support import checks
from tabgym.support.aliases import Array, Floats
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
    """Return (T v)(s) = max q(s, ·) for the `q_from_v` of these, or 0 where there is no action."""
    mdp = as_mdp(mdp)
    return best_values(mdp, q_from_v(mdp, v, gamma))


def bellman_expectation(mdp: Problem, v: ArrayLike, policy: ArrayLike, gamma: float) -> Floats:
    """Return (T v)(s) = Σ π(a | s) q(s, a). `policy` is action indices or an (S, A) table."""
    mdp = as_mdp(mdp)
    return expected_values(policy_table(mdp, policy), q_from_v(mdp, v, gamma))


def bellman_residual(mdp: Problem, v: ArrayLike, gamma: float) -> float:
    """Return the largest of |T v − v| by `bellman_optimality`, which is 0 for optimal values."""
    return float(np.abs(bellman_optimality(mdp, v, gamma) - np.asarray(v)).max())


def advantage(mdp: Problem, v: ArrayLike, gamma: float) -> Floats:
    """Return q(s, a) − v(s) for the `q_from_v` of these, or -inf where an action is not legal."""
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
