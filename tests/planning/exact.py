"""A slow solver in exact fractions, and small awkward models to try it on.

Each pair's probabilities are divided by their exact sum, since floats rarely add up to exactly 1.
"""

import itertools
import math
from fractions import Fraction

import numpy as np

from tabgym import MDP


def awkward_mdp(seed, scale=1.0, signs=(-1, 0, 1), rare=1e-12, ending=0.25):
    """Two to five states with loops, ties, missing actions, rare moves and unreachable parts."""
    rng = np.random.default_rng(seed)
    n_states, n_actions = int(rng.integers(2, 6)), int(rng.integers(1, 4))

    def outcomes():
        weights = rng.choice([1, 1, 2, 7, rare], rng.integers(1, 4))
        return [
            (
                float(chance),
                int(rng.integers(n_states)),
                float(rng.choice(signs) * rng.choice([1, 1, 2, 5]) * scale),
                bool(rng.random() < ending),
            )
            for chance in weights / weights.sum()
        ]

    table = {
        state: {a: outcomes() for a in range(n_actions) if a == 0 or rng.random() < 0.8}
        for state in range(n_states)
    }
    return MDP.from_dict(table, 0)


def chain_of(mdp, policy):
    """The matrix of going on and the rewards, for action indices or a table of probabilities."""
    policy, n = np.asarray(policy), mdp.n_states
    table = policy if policy.ndim == 2 else policy[:, None] == np.arange(mdp.n_actions)
    p, r = [[Fraction(0)] * n for _ in range(n)], [Fraction(0)] * n
    for state, action in np.argwhere(table * mdp.legal):
        _, chances, *rest = mdp.outcomes.select(mdp.outcomes.pair == state * mdp.n_actions + action)
        weights = [Fraction(float(weight)) for weight in table[state]]
        share = weights[action] / sum(weights) / sum(map(Fraction, chances))
        for chance, following, reward, terminated in zip(chances, *rest, strict=True):
            r[state] += share * Fraction(chance) * Fraction(reward)
            if not terminated:
                p[state][following] += share * Fraction(chance)
    return p, r


def solve_exactly(p, r):
    """Solve x = r + p x by Gauss-Jordan elimination."""
    n = len(r)
    rows = [[Fraction(i == j) - p[i][j] for j in range(n)] + [r[i]] for i in range(n)]
    for k in range(n):
        rows[k] = [entry / rows[k][k] for entry in rows[k]]
        for i in range(n):
            if i != k and (factor := rows[i][k]):
                rows[i] = [
                    a - factor * b if b else a for a, b in zip(rows[i], rows[k], strict=True)
                ]
    return [row[-1] for row in rows]


def policy_value(mdp, policy, gamma):
    """A fraction for each state. At γ = 1, ±inf or NaN where rewards never cease."""
    p, r = chain_of(mdp, policy)
    if gamma < 1:
        return solve_exactly([[Fraction(gamma) * chance for chance in row] for row in p], r)
    states = range(len(r))
    reach = np.array([[i == j or p[i][j] > 0 for j in states] for i in states])
    for k in states:
        reach |= reach[:, [k]] & reach[k]
    limits = {}
    for i in states:
        members = np.flatnonzero(reach[i])
        if all(reach[j, i] and sum(p[j]) == 1 for j in members):
            limits[i] = _limit(p, r, members)
    passing = [i for i in states if i not in limits]
    totals = solve_exactly([[p[i][j] for j in passing] for i in passing], [r[i] for i in passing])
    finite = dict(zip(passing, totals, strict=True))
    return [
        sum(limit for j, limit in limits.items() if reach[i, j]) or finite.get(i, Fraction(0))
        for i in states
    ]


def _limit(p, r, members):
    """The total reward in a class that is never left, from the sign of a round trip."""
    if not any(r[i] for i in members):
        return 0
    cut = [[p[i][j] * (j != members[0]) for j in members] for i in members]
    trip = solve_exactly(cut, [r[i] for i in members])[0]
    return math.inf if trip > 0 else -math.inf if trip < 0 else math.nan


def policies(mdp):
    """Every deterministic policy, with -1 where there is no action."""
    return itertools.product(*(np.flatnonzero(row).tolist() or [-1] for row in mdp.legal))


def optimum(mdp, gamma):
    """The best value of each state over all deterministic policies. NaN totals are never chosen."""
    values = [policy_value(mdp, policy, gamma) for policy in policies(mdp)]
    return [
        max((v for v in column if not math.isnan(v)), default=math.nan)
        for column in zip(*values, strict=True)
    ]


def floats(values):
    """The nearest floats, as an array."""
    return np.array([float(value) for value in values])
