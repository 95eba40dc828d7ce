"""Proven bounds on the distance from V*, for γ < 1.

With d = T v − v, and β the chance of going on times γ, V* − T v lies between
min d · β / (1 − β) and max d · β / (1 − β) (MacQueen, 1966; Porteus, 1971), as does the value of
the greedy policy. Each end takes whichever of the model's β makes the interval wider.
"""

from typing import NamedTuple

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.bellman import best_values, first_best, one_hot
from tabgym.planning.linear_system import Chain
from tabgym.support.arrays import Array, Floats


class Certificate(NamedTuple):
    """`q + shift` is within `gap + rounding` of Q*. Only `gap` shrinks with more sweeps."""

    q: Array
    shift: float
    gap: float
    rounding: float

    @property
    def bound(self) -> float:
        """The whole error."""
        return self.gap + self.rounding


def certify(mdp: MDP, gamma: float, v: Array, q: Array, top: Array) -> Certificate:
    """Bound the error of `q`, which is one step of look-ahead on `v` and has row maxima `top`."""
    change = (top - v)[mdp.live]
    extremes = mdp.extremes
    if gamma * extremes.most_going_on >= 1:
        return Certificate(q, 0.0, np.inf, np.inf)
    odds = [
        gamma * chance / (1 - gamma * chance)
        for chance in (extremes.least_going_on, extremes.most_going_on)
    ]
    low = float(min(change.min() * factor for factor in odds))
    high = float(max(change.max() * factor for factor in odds))
    # Where some action surely ends the episode its value is exact, and is best left so.
    shift = (low + high) / 2 if odds[0] > 0 else 0.0
    unit, size = float(np.finfo(v.dtype).eps), float(np.abs(v).max())
    per_sweep = (extremes.outcomes + 3) / 2 * (unit * (size + extremes.reward) + _EPS * abs(shift))
    rounding = per_sweep * (1 + odds[1]) + _EPS * (size + abs(shift))
    return Certificate(q, shift, max(high - shift, shift - low), rounding)


def refine(mdp: MDP, gamma: float, v: Floats) -> Certificate:
    """Newton's method with residuals in extended precision, for when rounding blocks the proof."""
    _, probability, next_state, reward, terminated = mdp.outcomes
    precise, firsts = v.astype(np.longdouble), mdp.first[:-1][mdp.legal.ravel()]
    certificates = []
    for _ in range(8):
        targets = reward + np.where(terminated, 0, gamma * precise[next_state])
        q = np.full(mdp.legal.shape, -np.inf, np.longdouble)
        q[mdp.legal] = np.add.reduceat(probability * targets, firsts)
        top = best_values(mdp, q)
        certificates.append(certify(mdp, gamma, precise, q, top))
        if certificates[-1].gap <= certificates[-1].rounding:
            break
        chain = Chain(mdp, one_hot(mdp, first_best(mdp, q, tie=0)))
        precise += chain.equations(gamma).solve((top - precise).astype(float))
    return min(certificates, key=lambda certificate: certificate.bound)


_EPS = float(np.finfo(float).eps)
