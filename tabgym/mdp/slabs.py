"""A model's transitions cut into runs of whole states, which threads can work on side by side."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tabgym.support.aliases import Array, Floats, Sparse

SLAB_ENTRIES = 500_000


class Slab(NamedTuple):
    """Some states, and their pairs' rows of the matrix of going on."""

    states: slice
    p: Sparse


def cut(first: Array, n_actions: int, entries: int = SLAB_ENTRIES) -> list[slice]:
    """Split the states into runs with about so many entries each."""
    starts = first[::n_actions]
    marks = np.linspace(0, first[-1], int(first[-1]) // entries + 1, endpoint=False)[1:]
    edges = {0, *np.searchsorted(starts, marks.astype(first.dtype)).tolist(), len(starts) - 1}
    return [slice(*ends) for ends in pairwise(sorted(edges))]


def slabs_of(p: Sparse, n_actions: int) -> list[Slab]:
    """Cut up a sparse matrix with so many rows to a state, without copying its entries."""
    slabs = []
    for states in cut(p.indptr, n_actions):
        first = p.indptr[states.start * n_actions : states.stop * n_actions + 1]
        entries = slice(first[0], first[-1])
        rows = view(p.data[entries], p.indices[entries], first - first[0], p.shape[1])
        slabs.append(Slab(states, rows))
    return slabs


def view(data: Floats, indices: Array, first: Array, n_columns: int) -> Sparse:
    """The sparse matrix made of these very arrays, which SciPy's constructor might copy."""
    from scipy.sparse import csr_array

    p = csr_array((len(first) - 1, n_columns))
    p.data, p.indices, p.indptr = data, indices, first
    return p
