"""Questions about what can lead to what, answered without recursion in linear time."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def mix(weights: Floats | Bools, per_pair: "csr_array") -> "csr_array":
    """Combine each state's rows of an (S * A, S) matrix with (S, A) weights, giving (S, S)."""
    from scipy.sparse import csr_array

    pairs = np.flatnonzero(weights).astype(np.int32)
    first = np.concatenate([[0], np.cumsum(np.count_nonzero(weights, axis=1))]).astype(np.int32)
    shape = (len(weights), weights.size)
    return csr_array((weights.ravel()[pairs].astype(float), pairs, first), shape) @ per_pair


def distances(edges: "csr_array", sources: Bools) -> Floats:
    """The fewest edges from any source to each state; inf where there is no path."""
    distance = np.where(sources, 0.0, np.inf)
    edges = edges.tocsr()
    queue = np.empty(len(sources), np.int64)
    run_kernel(_spread, edges.indptr, edges.indices, distance, queue, work=edges.nnz)
    return distance


def closed_pairs(continuing: "csr_array", pairs: Bools) -> Bools:
    """The largest subset of the (S, A) `pairs` that leads only to states which keep a pair."""
    kept, incoming = pairs.copy(), continuing.tocsc()
    counts, queue = kept.sum(axis=1), np.empty(len(kept), np.int64)
    run_kernel(_peel, incoming.indptr, incoming.indices, kept, counts, queue, work=incoming.nnz)
    return kept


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


@unchecked
def _peel(first: Ints, incoming: Ints, kept: Bools, counts: Ints, stack: Ints) -> None:
    height = 0
    for state in range(len(counts)):
        if counts[state] == 0:
            stack[height] = state
            height += 1
    while height:
        height -= 1
        lost = stack[height]
        for edge in range(first[lost], first[lost + 1]):
            state, action = divmod(int(incoming[edge]), kept.shape[1])
            if kept[state, action]:
                kept[state, action] = False
                counts[state] -= 1
                if counts[state] == 0:
                    stack[height] = state
                    height += 1
