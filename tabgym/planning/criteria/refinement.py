"""Newton's method in twice the precision, for when rounding blocks the proof at γ < 1.

A number is held as the sum of two floats, and sums and products are split into their rounded
result and its exact error (Knuth, 1969; Dekker, 1971). That gives the same bits on any machine.
"""

from typing import TypeVar

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.planning.bellman import TIE, best_values, first_best, one_hot
from tabgym.planning.criteria.certificate import EPS, Certificate, deciding_reward, rounding_share
from tabgym.planning.linear_system import Chain
from tabgym.support.arrays import Bools, Floats, Ints

MOST_ROUNDS = 30
Number = TypeVar("Number", float, Floats)


def refine(mdp: MDP, gamma: float, v: Floats) -> Certificate:
    """Improve `v` until the last bit of the largest value is in doubt, or nothing helps."""
    high, low = v, np.zeros(len(v))
    proof, rounds_at_limit = _certify(mdp, gamma, high, low), 0
    for _ in range(MOST_ROUNDS):
        if not np.isfinite(proof.bound):
            break
        chain = Chain(mdp, one_hot(mdp, first_best(mdp, proof.ranks, tie=0)))
        high, low = _two_sum(
            high, low + chain.equations(gamma).solve(best_values(mdp, proof.ranks))
        )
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
                    future, lost = _two_product(gamma, high[next_state[entry]])
                    target, rest = _two_sum(target, future)
                    rest += lost + gamma * low[next_state[entry]]
                # With v(s) inside the sum, it is as if the probabilities summed to exactly 1.
                target, lost = _two_sum(target, -high[state])
                rest += lost - low[state]
                term, lost = _two_product(probability[entry], target)
                total, dropped = _two_sum(total, term)
                errors += dropped + lost + probability[entry] * rest
            advantage[state, action] = total + errors


@unchecked
def _two_sum(a: Number, b: Number) -> tuple[Number, Number]:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@unchecked
def _two_product(a: float, b: float) -> tuple[float, float]:
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    return product, a_low * b_low - (product - a_high * b_high - a_low * b_high - a_high * b_low)


@unchecked
def _halves(a: float) -> tuple[float, float]:
    """Two floats of 26 bits each that sum to `a`, so that products of them are exact."""
    scaled = a * 134217729.0
    high = scaled - (scaled - a)
    return high, a - high
