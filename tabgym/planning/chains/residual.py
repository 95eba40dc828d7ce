"""The residual of a chain's equations, in twice the precision of a float."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.planning.rounding import add_product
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
