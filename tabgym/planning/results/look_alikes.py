"""One action for all the states that look alike, where one is best in each of them."""

import numpy as np

from tabgym.mdp.reachability import distances, mix
from tabgym.planning.greedy import near_best
from tabgym.planning.results.policy_value import PolicyValue
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Floats, Ints


def common_actions(values: PolicyValue, q: Floats, error: float, has_horizon: bool) -> Ints:
    """The action for each observation, or -1, given action values that are within `error`."""
    mdp, live = values.mdp, values.mdp.live
    slack = TIE * np.abs(np.where(np.isfinite(q), q, 0)) + (error if error < np.inf else 0)
    tied = near_best(mdp, q, slack) & mdp.legal
    is_common = np.ones((mdp.states.size, mdp.n_actions), bool)
    np.logical_and.at(is_common, mdp.observed[live], tied[live])
    if values.gains is not None and np.ptp(values.gains[live]) > 2 * error:
        is_common[:] = False  # A tie in the bias may then hide a loss in the gain.
    if values.gamma == 1 and not has_horizon:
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
