"""The classes of states that a chain never leaves."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.support.arrays import Bools, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def closed_classes(p: "csr_array", exits: Bools | None = None) -> tuple[Ints, Ints]:
    """The states in classes that no move or exit leaves, and their classes, numbered from 0."""
    from scipy.sparse.csgraph import connected_components

    # SciPy's search needs a single entry for each move.
    p = p.copy()
    p.sum_duplicates()
    count, component = connected_components(p, connection="strong")
    source, target = np.repeat(component, np.diff(p.indptr)), component[p.indices]
    is_closed = np.ones(count, bool)
    is_closed[source[source != target]] = False
    if exits is not None:
        is_closed[component[exits]] = False
    states = np.flatnonzero(is_closed[component])
    return states, (np.cumsum(is_closed) - 1)[component[states]]
