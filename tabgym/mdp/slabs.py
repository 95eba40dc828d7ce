"""A model's transitions cut into runs of whole states, which threads can work on side by side."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tabgym.support.arrays import Array, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SLAB_ENTRIES = 500_000


class Slab(NamedTuple):
    """Some states, and their pairs' rows of the matrix of going on.

    The rows share the model's memory, so they may be multiplied and selected but not sorted.
    """

    states: slice
    p: "csr_array"


def cut(first: Array, n_actions: int, entries: int = SLAB_ENTRIES) -> list[slice]:
    """Split the states into runs with about so many entries each."""
    starts = first[::n_actions]
    marks = np.linspace(0, first[-1], int(first[-1]) // entries + 1, endpoint=False)[1:]
    edges = {0, *np.searchsorted(starts, marks.astype(first.dtype)).tolist(), len(starts) - 1}
    return [slice(*ends) for ends in pairwise(sorted(edges))]


def slabs_of(first: Array, next_state: Array, probability: Floats, n_actions: int) -> list[Slab]:
    """Cut up the three arrays of a sparse (S * A, S) matrix without copying its entries."""
    from scipy.sparse import csr_array

    slabs = []
    for states in cut(first, n_actions):
        rows = first[states.start * n_actions : states.stop * n_actions + 1]
        # SciPy's constructor would copy a small view of a large array.
        p = csr_array((len(rows) - 1, (len(first) - 1) // n_actions))
        p.indptr = (rows - rows[0]).astype(np.int32)
        p.indices, p.data = next_state[rows[0] : rows[-1]], probability[rows[0] : rows[-1]]
        slabs.append(Slab(states, p))
    return slabs
