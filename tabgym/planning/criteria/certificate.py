"""Proven bounds on the distance from V*, for γ < 1.

With d = T v − v, and β the chance of going on times γ, V* − T v lies between
min d · β / (1 − β) and max d · β / (1 − β) (MacQueen, 1966; Porteus, 1971), as does the value of
the greedy policy. Each end takes whichever of the model's β makes the interval wider.
"""

from typing import NamedTuple

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.criteria.estimate import Estimate
from tabgym.planning.precision import EPS, overflow
from tabgym.support.aliases import Floats


class Certificate(NamedTuple):
    """The best of `q + shift` is within `gap + rounding` of V*. More sweeps shrink only `gap`.

    Attributes:
        ranks: What actions are compared by. It differs from `q` by a constant in each state, and
            may show finer differences.
    """

    q: Floats
    ranks: Floats
    shift: float
    gap: float
    rounding: float

    @property
    def bound(self) -> float:
        """The whole error."""
        return self.gap + self.rounding

    def unshifted(self) -> "Certificate":
        """The weaker claim about `q` itself, in which no state takes on another's error."""
        return self._replace(shift=0.0, gap=self.gap + abs(self.shift))


def certify(estimate: Estimate) -> Certificate:
    """Bound the error of one step of look-ahead on an estimate."""
    mdp, gamma, q = estimate.mdp, estimate.gamma, estimate.q
    change, extremes = (estimate.best - estimate.v)[mdp.live], mdp.extremes
    if gamma * extremes.most_going_on >= 1:
        return Certificate(q, q, 0.0, np.inf, np.inf)
    odds = [
        gamma * chance / (1 - gamma * chance)
        for chance in (extremes.least_going_on, extremes.most_going_on)
    ]
    least, most = change.min(), change.max()
    if not (np.isfinite(least) and np.isfinite(most)):
        raise overflow()
    low, high = min(least * factor for factor in odds), max(most * factor for factor in odds)
    # Where some action surely ends the episode its value is exact, and is best left so.
    shift = float(low + high) / 2 if odds[0] > 0 else 0.0
    size = float(max(np.abs(estimate.v).max(), np.abs(estimate.best).max()))
    terms = size + deciding_reward(mdp, size) + max(abs(low), abs(high))
    rounding = rounding_share(mdp) * terms * (1 + odds[1]) + EPS * (size + abs(shift))
    return Certificate(q, q, shift, float(max(high - shift, shift - low)), float(rounding))


def rounding_share(mdp: MDP) -> float:
    """The most that rounding changes an action's value, as a share of the size of its terms.

    That includes the rounding of the probabilities, which stand for ones that sum to exactly 1.
    """
    return (mdp.extremes.outcomes + 2) * EPS + mdp.sum_error


def deciding_reward(mdp: MDP, size: float) -> float:
    """The largest mean |reward| of an action that can be best, among values of at most `size`.

    A prohibitive penalty is rounded coarsely, but that changes no maximum.
    """
    return float(min(mdp.extremes.reward, 3 * size + 2 * mdp.extremes.cancelled))
