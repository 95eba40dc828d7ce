"""The residuals of a model's equations and of a chain's, in twice the precision of a float."""

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.compiler.program import lacks_compiler
from tabgym.mdp import MDP
from tabgym.planning.precision import plus_product, two_product, two_sum
from tabgym.support.aliases import Bools, Floats, Ints, Sparse


def residual(moves: Sparse, exits: Floats, r: Floats, x: Floats, transposed: bool) -> Floats:
    """r − (I − P) x, or the same with Pᵀ, in which staying takes whatever chance is left."""
    high, low, work = r.copy(), np.zeros(len(r)), 10 * moves.nnz
    if lacks_compiler(_add_flows, work):
        return _residual_in_numpy(moves, exits, r, x, transposed)
    matrix = moves.indptr, moves.indices, moves.data
    run_kernel(_add_flows, *matrix, exits, x, transposed, high, low, work=work)
    return high + low


def _residual_in_numpy(
    moves: Sparse, exits: Floats, r: Floats, x: Floats, transposed: bool
) -> Floats:
    """Cut each state's flows at one binary place, above which they add up exactly in any order."""
    states, (source, target) = np.arange(len(x)), moves.tocoo().coords
    to, sender = (target, source) if transposed else (source, target)
    owner, chances = np.concatenate([states, source, to]), [-exits, -moves.data, moves.data]
    flows, lost = two_product(np.concatenate(chances), x[np.concatenate([states, source, sender])])
    cut = np.ldexp(4.0, np.frexp(np.bincount(owner, np.abs(flows)))[1])[owner]
    high = (cut + flows) - cut
    return np.asarray(r + np.bincount(owner, high) + np.bincount(owner, (flows - high) + lost))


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
