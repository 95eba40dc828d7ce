"""Newton's method in twice the precision, for when rounding blocks the proof at γ < 1.

A value is held as the sum of two floats, `high` and `low`.
"""

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.bellman import best_values
from tabgym.planning.chains.chain import Chain
from tabgym.planning.chains.residual import precise_advantages
from tabgym.planning.criteria.certificate import Certificate, deciding_reward, rounding_share
from tabgym.planning.greedy import first_best
from tabgym.planning.precision import EPS, two_sum
from tabgym.policies.tables import one_hot
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Floats

MOST_ROUNDS = 30


def refine(mdp: MDP, gamma: float, v: Floats) -> Certificate:
    """Improve `v` until the last bit of the largest value is in doubt, or nothing helps."""
    high, low = v, np.zeros(len(v))
    proof, rounds_at_limit = _certify(mdp, gamma, high, low), 0
    for _ in range(MOST_ROUNDS):
        if not np.isfinite(proof.bound):
            break
        chain = Chain(mdp, one_hot(mdp, first_best(mdp, proof.ranks, tie=0)))
        correction = chain.equations(gamma).solve(best_values(mdp, proof.ranks))
        high, low = two_sum(high, low + correction)
        proof = _certify(mdp, gamma, high, low)
        if proof.gap <= proof.rounding:
            # Values far below the largest may need a few rounds more.
            rounds_at_limit += 1
            residual = np.abs(best_values(mdp, proof.ranks))
            if rounds_at_limit > 5 or (residual <= TIE * (1 - gamma) * np.abs(high)).all():
                break
    return proof


def _certify(mdp: MDP, gamma: float, high: Floats, low: Floats) -> Certificate:
    advantage, _ = precise_advantages(mdp, gamma, high, low)
    advantage[~mdp.legal] = -np.inf
    q = high[:, None] + (low[:, None] + advantage)
    share, size = rounding_share(mdp), float(np.abs(high).max())
    leak = 1 - gamma * min(mdp.extremes.most_going_on + share, 1.0)
    residual = float(np.abs(best_values(mdp, advantage)).max())
    if not np.isfinite(residual):
        return Certificate(q, advantage, 0.0, np.inf, np.inf)
    rounding = 16 * share**2 * (size + deciding_reward(mdp, size)) / leak + EPS * size
    return Certificate(q, advantage, 0.0, residual * (1 + 4 * share) / leak, rounding)
