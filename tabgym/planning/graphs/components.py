"""Strongly connected components, end components and closed classes."""

from typing import NamedTuple

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.mdp.model import Model
from tabgym.support.aliases import Array, Bools, Ints, Sparse

# The `low` of a node whose component is complete, so that it lowers no other.
_DONE = 2**62


class Components(NamedTuple):
    """The strongly connected components of a graph.

    Attributes:
        order: The states, component by component. None leads to a later component.
        label: For each state, the place in `order` at which its component begins.
    """

    order: Ints
    label: Ints


@unchecked
class ComponentSearch(Compilable):
    """Tarjan's search without recursion. `order` and `label` are those of `Components`.

    Attributes:
        low: The earliest time of entry that each node is known to reach; 0 until it is entered.
        waiting: A stack of the nodes that have been left, but are in no component yet.
        path: What recursion would keep for each depth: the node, its present edge, the time
            when it was entered, and the height of `waiting` then.
    """

    def __init__(self, size: int) -> None:
        self.order, self.label = np.empty(size, np.int64), np.empty(size, np.int64)
        self.low, self.waiting = np.empty(size, np.int64), np.empty(size, np.int64)
        self.path = np.empty((size, 4), np.int64)

    def run(self, lo: int, hi: int, begin: Array, end: Array, target: Array) -> None:
        """Search the nodes from `lo` up to `hi`. Node n leads to `target[begin[n]:end[n]]`."""
        low, path, waiting = self.low, self.path, self.waiting
        for node in range(lo, hi):
            low[node] = 0
        placed, clock, height = lo, 0, 0
        for root in range(lo, hi):
            if low[root]:
                continue
            clock += 1
            node, edge, entered, base, depth = root, int(begin[root]), clock, height, 0
            low[node] = clock
            while depth >= 0:
                if edge < end[node]:
                    other = int(target[edge])
                    if lo <= other < hi and low[other] == 0:
                        path[depth, 0], path[depth, 1] = node, edge
                        path[depth, 2], path[depth, 3] = entered, base
                        clock += 1
                        depth += 1
                        node, edge, entered, base = other, int(begin[other]), clock, height
                        low[node] = clock
                        continue
                    if lo <= other < hi:
                        low[node] = min(low[node], low[other])
                    edge += 1
                    continue
                waiting[height] = node
                height += 1
                if low[node] == entered:
                    for place in range(base, height):
                        member = waiting[place]
                        self.order[placed + place - base] = member
                        self.label[member], low[member] = placed, _DONE
                    placed += height - base
                    height = base
                depth -= 1
                if depth >= 0:
                    node, edge = int(path[depth, 0]), int(path[depth, 1])
                    entered, base = int(path[depth, 2]), int(path[depth, 3])


def strong_components(mdp: Model, pairs: Bools | None = None) -> Components:
    """The components of the graph of the (S, A) `pairs`, or else of all legal pairs."""
    pair, _, next_state, _, terminated = mdp.outcomes
    target = next_state.astype(np.int32)
    target[terminated if pairs is None else terminated | ~pairs.ravel()[pair]] = -1
    first, search = mdp.first[:: mdp.n_actions].copy(), ComponentSearch(mdp.n_states)
    edges = first[:-1], first[1:], target
    run_kernel(ComponentSearch.run, search, 0, mdp.n_states, *edges, work=5 * len(pair))
    return Components(search.order, search.label)


def end_components(mdp: Model, pairs: Bools, label: Ints) -> tuple[Bools, Ints]:
    """The `pairs` that a policy can repeat for ever, and a label for each maximal set of them.

    Args:
        mdp: The model.
        pairs: The (S, A) pairs that may be used.
        label: Labels of states that no such set straddles, such as those of `strong_components`.

    Returns:
        The pairs, and labels in which a state without any stands alone.
    """
    alone = np.arange(mdp.n_states)
    kept = pairs_inside(mdp, pairs, label)
    while kept.any():
        # Setting aside the pairs that stand still lets a whole chain unravel in one round.
        still = pairs_inside(mdp, kept, alone)
        kept = surviving_pairs(mdp, kept & ~still, alone, np.zeros(mdp.n_states, bool)) | still
        if not kept.any():
            break
        label = strong_components(mdp, kept).label
        kept, before = pairs_inside(mdp, kept, label), kept
        if np.array_equal(kept, before):
            return kept, label
    return kept, alone


def surviving_pairs(mdp: Model, pairs: Bools, label: Ints, lasting: Bools) -> Bools:
    """The largest subset of `pairs` that leads only to groups which keep a pair or last anyway.

    States with the same `label` are a group, and `lasting` has a flag for each label.
    """
    pair, _, next_state, _, terminated = mdp.outcomes
    kept, counts = pairs.flatten(), lasting.astype(np.int64)
    lists = np.full(mdp.n_states, -1), np.empty(len(pair), np.int64)
    edges, stack = (mdp.first, pair, next_state, terminated), np.empty_like(counts)
    run_kernel(_peel, *edges, label, kept, counts, *lists, stack, work=2 * len(pair))
    return kept.reshape(pairs.shape)


def pairs_inside(mdp: Model, pairs: Bools, label: Ints) -> Bools:
    """The pairs that surely go on, to a state with the same label."""
    kept, outcomes = pairs.copy(), mdp.outcomes
    edges = mdp.first, outcomes.next_state, outcomes.terminated
    run_kernel(_drop_leaving, *edges, label, kept, work=2 * len(outcomes.pair))
    return kept


@unchecked
def _drop_leaving(first: Array, target: Array, ends: Bools, label: Ints, kept: Bools) -> None:
    for state in range(len(kept)):
        for action in range(kept.shape[1]):
            if kept[state, action]:
                pair = state * kept.shape[1] + action
                for edge in range(first[pair], first[pair + 1]):
                    if ends[edge] or label[target[edge]] != label[state]:
                        kept[state, action] = False
                        break


@unchecked
def _peel(
    first: Array,
    pair_of: Array,
    target: Array,
    ends: Bools,
    label: Ints,
    kept: Bools,
    counts: Ints,
    last_in: Ints,
    earlier_in: Ints,
    stack: Ints,
) -> None:
    """Drop the pairs that lead to a group with none left, until no more groups run out.

    The edges into a group are a linked list, from `last_in[group]` along `earlier_in[edge]`.
    """
    n_actions, height = len(kept) // len(label), 0
    for pair in range(len(kept)):
        if kept[pair]:
            counts[label[pair // n_actions]] += 1
            for edge in range(first[pair], first[pair + 1]):
                if not ends[edge]:
                    group = label[target[edge]]
                    earlier_in[edge], last_in[group] = last_in[group], edge
    for group in range(len(counts)):
        if counts[group] == 0 and last_in[group] >= 0:
            stack[height] = group
            height += 1
    while height:
        height -= 1
        edge = int(last_in[stack[height]])
        while edge >= 0:
            pair = int(pair_of[edge])
            if kept[pair]:
                kept[pair], group = False, label[pair // n_actions]
                counts[group] -= 1
                if counts[group] == 0:
                    stack[height] = group
                    height += 1
            edge = int(earlier_in[edge])


def closed_classes(p: Sparse, exits: Bools | None = None) -> tuple[Ints, Ints]:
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
