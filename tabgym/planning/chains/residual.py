"""The residuals of a model's equations and of a chain's, in twice the precision of a float."""

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.planning.precision import plus_product, two_sum
from tabgym.support.aliases import Bools, Floats, Ints, Sparse


def residual(moves: Sparse, exits: Floats, r: Floats, x: Floats, transposed: bool) -> Floats:
    """r − (I − P) x, or the same with Pᵀ, in which staying takes whatever chance is left."""
    high, low = r.copy(), np.zeros(len(r))
    matrix = moves.indptr, moves.indices, moves.data
    run_kernel(_add_flows, *matrix, exits, x, transposed, high, low, work=10 * moves.nnz)
    return high + low


@unchecked
def _add_flows(
    first: Ints,
    target: Ints,
    chance: Floats,
    exits: Floats,
    x: Floats,
    transposed: bool,
    high: Floats,
    low: Floats,
) -> None:
    for state in range(len(x)):
        high[state], low[state] = plus_product(high[state], low[state], -exits[state], x[state])
        for entry in range(first[state], first[state + 1]):
            other = int(target[entry])
            high[state], low[state] = plus_product(
                high[state], low[state], -chance[entry], x[state]
            )
            if transposed:
                high[other], low[other] = plus_product(
                    high[other], low[other], chance[entry], x[state]
                )
            else:
                high[state], low[state] = plus_product(
                    high[state], low[state], chance[entry], x[other]
                )


def precise_advantages(mdp: MDP, gamma: float, high: Floats, low: Floats) -> tuple[Floats, Floats]:
    """q(s, a) − v(s) for v = high + low, rounded only at the end; and what that rounding took."""
    sums, (pair, *columns) = np.empty((2, *mdp.legal.shape)), mdp.outcomes
    with np.errstate(over="ignore", invalid="ignore"):
        run_kernel(_advantages, mdp.first, *columns, gamma, high, low, sums, work=10 * len(pair))
        return two_sum(sums[0], sums[1])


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
    sums: Floats,
) -> None:
    _, n_states, n_actions = sums.shape
    for state in range(n_states):
        for action in range(n_actions):
            pair = state * n_actions + action
            total, errors = 0.0, 0.0
            for entry in range(first[pair], first[pair + 1]):
                target, rest, after = reward[entry], 0.0, next_state[entry]
                if not terminated[entry]:
                    target, rest = plus_product(target, rest, gamma, high[after], low[after])
                # With v(s) inside the sum, it is as if the probabilities summed to exactly 1.
                target, lost = two_sum(target, -high[state])
                rest += lost - low[state]
                total, errors = plus_product(total, errors, probability[entry], target, rest)
            sums[0, state, action], sums[1, state, action] = total, errors
