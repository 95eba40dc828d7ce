"""Newton's method in twice the precision, for when rounding blocks the proof at γ < 1.

A value is held as the sum of two floats, `high` and `low`.
"""

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.planning.bellman import best_values, one_hot
from tabgym.planning.criteria.certificate import Certificate, deciding_reward, rounding_share
from tabgym.planning.greedy import TIE, first_best
from tabgym.planning.linear_system import Chain
from tabgym.planning.rounding import EPS, two_product, two_sum
from tabgym.support.arrays import Bools, Floats, Ints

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
    advantage, (_, *columns) = np.empty(mdp.legal.shape), mdp.outcomes
    work = 10 * len(mdp.outcomes.pair)
    with np.errstate(over="ignore", invalid="ignore"):
        run_kernel(_advantages, mdp.first, *columns, gamma, high, low, advantage, work=work)
    advantage[~mdp.legal] = -np.inf
    q = high[:, None] + (low[:, None] + advantage)
    share, size = rounding_share(mdp), float(np.abs(high).max())
    leak = 1 - gamma * min(mdp.extremes.most_going_on + share, 1.0)
    residual = float(np.abs(best_values(mdp, advantage)).max())
    if not np.isfinite(residual):
        return Certificate(q, advantage, 0.0, np.inf, np.inf)
    rounding = 16 * share**2 * (size + deciding_reward(mdp, size)) / leak + EPS * size
    return Certificate(q, advantage, 0.0, residual * (1 + 4 * share) / leak, rounding)


@unchecked
def _advantages(
    first: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    terminated: Bools,
    gamma: float,
    high: Floats,
    low: Floats,
    advantage: Floats,
) -> None:
    """q(s, a) − v(s) for v = high + low, rounded only at the end."""
    n_states, n_actions = advantage.shape
    for state in range(n_states):
        for action in range(n_actions):
            pair = state * n_actions + action
            total, errors = 0.0, 0.0
            for entry in range(first[pair], first[pair + 1]):
                target, rest = reward[entry], 0.0
                if not terminated[entry]:
                    future, lost = two_product(gamma, high[next_state[entry]])
                    target, rest = two_sum(target, future)
                    rest += lost + gamma * low[next_state[entry]]
                # With v(s) inside the sum, it is as if the probabilities summed to exactly 1.
                target, lost = two_sum(target, -high[state])
                rest += lost - low[state]
                term, lost = two_product(probability[entry], target)
                total, dropped = two_sum(total, term)
                errors += dropped + lost + probability[entry] * rest
            advantage[state, action] = total + errors
