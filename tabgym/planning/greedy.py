"""Choosing the best actions, so that rounding decides no tie."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem, as_mdp
from tabgym.mdp import MDP
from tabgym.mdp.reachability import distances, mix
from tabgym.planning.bellman import best_values, q_from_v, term_sizes
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Array, Bools, Floats, Ints


def greedy_policy(mdp: Problem, v: ArrayLike, gamma: float) -> Ints:
    """Return the first of each state's best actions by `q_from_v`, or -1 where there is none."""
    mdp = as_mdp(mdp)
    return first_tied(mdp, q_from_v(mdp, v, gamma), np.asarray(v, float), gamma)


def first_tied(mdp: MDP, q: Floats, v: Floats, gamma: float) -> Ints:
    """`first_best` of the look-ahead on `v`, which sees a tie even where terms cancel to 0."""
    if not (mdp.has_mixed_signs and np.isfinite(v).all()):
        return first_best(mdp, q)
    tied = near_best(mdp, q, TIE / 2 * term_sizes(mdp, v, gamma))
    return np.where(mdp.live, tied.argmax(axis=1), -1)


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
