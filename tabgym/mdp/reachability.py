"""Questions about what can lead to what, answered without recursion in linear time."""

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.support.aliases import Bools, Floats, Ints, Sparse


def mix(weights: Floats | Bools, per_pair: Sparse) -> Sparse:
    """Combine each state's rows of an (S * A, S) matrix with (S, A) weights, giving (S, S)."""
    from scipy.sparse import csr_array

    pairs = np.flatnonzero(weights).astype(np.int32)
    first = np.concatenate([[0], np.cumsum(np.count_nonzero(weights, axis=1))]).astype(np.int32)
    shape = (len(weights), weights.size)
    return csr_array((weights.ravel()[pairs].astype(float), pairs, first), shape) @ per_pair


def distances(edges: Sparse, sources: Bools) -> Floats:
    """The fewest edges from any source to each state; inf where there is no path."""
    distance = np.where(sources, 0.0, np.inf)
    edges = edges.tocsr()
    queue = np.empty(len(sources), np.int64)
    run_kernel(_spread, edges.indptr, edges.indices, distance, queue, work=edges.nnz)
    return distance


@unchecked
def _spread(first: Ints, neighbours: Ints, distance: Floats, queue: Ints) -> None:
    tail = 0
    for state in range(len(distance)):
        if distance[state] == 0:
            queue[tail] = state
            tail += 1
    for head in range(len(queue)):
        if head == tail:
            return
        state = queue[head]
        for edge in range(first[state], first[state + 1]):
            if distance[neighbours[edge]] == np.inf:
                distance[neighbours[edge]] = distance[state] + 1
                queue[tail] = neighbours[edge]
                tail += 1
