"""The Bellman operators and what follows from them (Sutton & Barto, §3.5, §3.6 and §4.2)."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tabgym.mdp import MDP
from tabgym.mdp.graph import distances, mix
from tabgym.mdp.slabs import Slab
from tabgym.parts.policies import probability_table
from tabgym.support import checks
from tabgym.support.arrays import Array, Bools, Floats, Ints
from tabgym.support.threads import in_threads

# Action values closer than this, relative to their size, differ only by rounding.
TIE = 1e-12


def q_from_v(mdp: MDP, v: ArrayLike, gamma: float) -> Floats:
    """q(s, a) = Σ p(s′, r | s, a) [r + γ v(s′)], and -inf where the action is not legal."""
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


def bellman_optimality(mdp: MDP, v: ArrayLike, gamma: float) -> Floats:
    """(T v)(s) = max q(s, ·)."""
    return best_values(mdp, q_from_v(mdp, v, gamma))


def bellman_expectation(mdp: MDP, v: ArrayLike, policy: ArrayLike, gamma: float) -> Floats:
    """(T_π v)(s) = Σ π(a | s) q(s, a)."""
    return expected_values(policy_table(mdp, policy), q_from_v(mdp, v, gamma))


def bellman_residual(mdp: MDP, v: ArrayLike, gamma: float) -> float:
    """max |T v − v|, which is 0 for the optimal values."""
    return float(np.abs(bellman_optimality(mdp, v, gamma) - np.asarray(v)).max())


def advantage(mdp: MDP, v: ArrayLike, gamma: float) -> Floats:
    """q(s, a) − v(s)."""
    return np.asarray(q_from_v(mdp, v, gamma) - np.reshape(v, (-1, 1)))


def greedy_policy(mdp: MDP, v: ArrayLike, gamma: float) -> Ints:
    """The first of the best actions in each state, and -1 where there is no action."""
    q = q_from_v(mdp, v, gamma)
    return first_tied(mdp, q, np.asarray(v, float), gamma)


def first_tied(mdp: MDP, q: Floats, v: Floats, gamma: float) -> Ints:
    """`first_best` of the look-ahead on `v`, which sees a tie even where terms cancel to 0."""
    if not (mdp.has_mixed_signs and np.isfinite(v).all()):
        return first_best(mdp, q)
    tied = near_best(mdp, q, TIE / 2 * term_sizes(mdp, v, gamma))
    return np.where(mdp.live, tied.argmax(axis=1), -1)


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


def first_best(mdp: MDP, q: Array, tie: float = TIE) -> Ints:
    """The first action within a relative `tie` of the best, and -1 where there is no action."""
    top = best_values(mdp, q)
    return np.where(mdp.live, (q >= (top - tie * np.abs(top))[:, None]).argmax(axis=1), -1)


def near_best(mdp: MDP, q: Floats, slack: Floats) -> Bools:
    """The actions that could be best if each value in `q` were off by its `slack`."""
    return np.asarray(q + slack >= best_values(mdp, q - slack)[:, None])


def purposeful_policy(mdp: MDP, q: Floats, slack: Floats) -> Ints:
    """The first of `near_best`, but where no action matters, one that heads for where one does.

    Far from any reward the differences are below the tolerance, but the policy should still arrive.
    """
    tied = near_best(mdp, q, slack)
    policy = np.where(mdp.live, tied.argmax(axis=1), -1)
    if np.count_nonzero(tied) == np.count_nonzero(mdp.live):
        return policy
    # With a margin, since just past a tie the best action may still tie with standing still.
    worse = mdp.legal & ~near_best(mdp, q, 1000 * slack)
    matters = reduce(np.logical_or, worse.T)
    pairs = tied & ~matters[:, None]
    aimless = np.flatnonzero(reduce(np.logical_or, (pairs & (mdp.ending < 1)).T))
    if len(aimless) and matters.any():
        steps = np.minimum(distances(mix(pairs, mdp.continuing).T, matters), mdp.n_states)
        expected = (mdp.continuing @ steps).reshape(q.shape) + mdp.ending * mdp.n_states
        policy[aimless] = np.where(pairs[aimless], expected[aimless], np.inf).argmin(axis=1)
    return policy


def one_hot(mdp: MDP, actions: Ints) -> Floats:
    """The (S, A) table of a deterministic policy, in which -1 gives a row of zeros."""
    return np.asarray(actions[:, None] == np.arange(mdp.n_actions), float)


class ByState(np.ndarray[Any, Any]):
    """Marks a policy table that has a row for each state, where a user's has one an observation."""


def policy_table(mdp: MDP, policy: Any) -> Floats:
    """A user's policy as a checked table. States that look alike get the same row."""
    given = np.asarray(policy)
    lengths = (mdp.states.size,) if mdp.has_hidden_state else (mdp.n_states, mdp.states.size)
    if given.ndim and len(given) in lengths and not isinstance(policy, ByState):
        given = given[mdp.observed]
    return probability_table(given, mdp.legal)
