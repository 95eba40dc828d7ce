"""The actions that tie, and one for all the states that look alike if one is best in each."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.mdp.reachability import distances, mix
from tabgym.planning.greedy import near_best
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Bools, Floats, Ints

if TYPE_CHECKING:
    from tabgym.planning.results.solution import Solution


def tied_actions(values: "Solution", q: Floats, error: Floats | float) -> Bools:
    """The actions that may be best, given action values that are within `error`."""
    mdp = values.mdp
    if values.gains is not None and np.ptp(values.gains[mdp.live]) > 2 * values.error_bound:
        return np.zeros(q.shape, bool)  # A tie in the bias may then hide a loss in the gain.
    with np.errstate(invalid="ignore"):
        return near_best(mdp, q, TIE * np.abs(np.where(np.isfinite(q), q, 0)) + error) & mdp.legal


def common_actions(values: "Solution", q: Floats) -> Ints:
    """The action for each observation, or -1, by these action values of a solution."""
    mdp, live, error = values.mdp, values.mdp.live, values.error_bound
    tied = tied_actions(values, q, error if error < np.inf else 0.0)
    is_common = np.ones((mdp.states.size, mdp.n_actions), bool)
    np.logical_and.at(is_common, mdp.observed[live], tied[live])
    if values.gamma == 1 and not values.horizon:
        # Without discounting, putting a reward off ties with taking it, so choose what arrives.
        pairs = is_common[mdp.observed] & mdp.legal
        pairs |= tied & ~pairs.any(axis=1, keepdims=True)
        is_over = (pairs & (mdp.ending > 0)).any(axis=1) | (values.v == 0)
        steps = distances(mix(pairs, mdp.continuing).T, is_over)
        nearer = mdp.ending > 0
        ahead = mdp.continuing.tocoo()
        is_nearer = steps[ahead.col] < steps[ahead.row // mdp.n_actions]
        nearer.ravel()[ahead.row[is_nearer]] = True
        np.logical_and.at(is_common, mdp.observed[live], (nearer | (values.v == 0)[:, None])[live])
    return np.where(is_common.any(axis=1), is_common.argmax(axis=1), -1)
