"""Residuals in twice the precision of a float (Dekker, 1971; Ogita, Rump and Oishi, 2005)."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def residual(moves: "csr_array", exits: Floats, r: Floats, x: Floats, transposed: bool) -> Floats:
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
        add_product(high, low, state, -exits[state], x[state])
        for entry in range(first[state], first[state + 1]):
            other = int(target[entry])
            add_product(high, low, state, -chance[entry], x[state])
            if transposed:
                add_product(high, low, other, chance[entry], x[state])
            else:
                add_product(high, low, state, chance[entry], x[other])


@unchecked
def add_product(high: Floats, low: Floats, place: int, a: float, b: float) -> None:
    """Add a × b to `high[place]`, and what rounding takes from that to `low[place]`."""
    product, before = a * b, high[place]
    a_top, b_top = _top_half(a), _top_half(b)
    a_rest, b_rest = a - a_top, b - b_top
    lost = a_top * b_top - product + a_top * b_rest + a_rest * b_top + a_rest * b_rest
    total = before + product
    added = total - before
    high[place] = total
    low[place] += (before - (total - added)) + (product - added) + lost


@unchecked
def _top_half(number: float) -> float:
    spread = number * 134217729.0  # This is 2²⁷ + 1.
    return spread - (spread - number)
