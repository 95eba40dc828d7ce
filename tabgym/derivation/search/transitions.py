"""The transitions of a graph as one table, and whether rows of it act alike."""

from typing import NamedTuple

import numpy as np

from tabgym.derivation.search import limits
from tabgym.derivation.search.graph import Graph, ranges
from tabgym.errors import NoModelError
from tabgym.support.aliases import Array, Bools, Floats, Ints


class Transitions(NamedTuple):
    """One entry for each transition. A pair is `row * n_actions + action`."""

    pair: Ints
    node: Ints
    reward: Floats
    reward_sd: Floats
    terminated: Bools
    truncated: Bools
    probability: Floats

    def take(self, which: Array) -> "Transitions":
        """Some of the entries."""
        return Transitions._make(column[which] for column in self)


def transitions_of(graph: Graph, rows: Ints | None = None) -> Transitions:
    """Every outcome of every legal action, in these rows of `graph.visited`."""
    nodes, steps = (x if rows is None else x[rows] for x in (graph.visited, graph.steps))
    row, action = graph.masks(as_obeyed=True)[nodes].nonzero()
    spans = graph.spans_at(nodes[row], action, steps[row])
    counts = graph.spans.size[spans]
    if counts.sum() > 4 * limits.MAX_TRANSITIONS:
        raise NoModelError(f"it has {counts.sum():,} transitions, counting each step separately")
    places = ranges(graph.spans.first[spans], counts)
    chance, *others = (column[places] for column in graph.outcomes)
    return Transitions._make([(row * graph.n_actions + action).repeat(counts), *others, chance])


def merged(found: Transitions) -> Transitions:
    """Sort the transitions, and add up the probabilities of those that are otherwise equal."""
    varying = [key for key in found[2:-1] if (key != key[0]).any()]
    leading = found.pair * (int(found.node.max()) + 2) + found.node
    order = np.lexsort([*varying[::-1], leading])
    is_new = np.zeros(len(order), bool)
    is_new[0] = True
    for key in (leading, *varying):
        is_new[1:] |= (ordered := key[order])[1:] != ordered[:-1]
    chances = np.add.reduceat(found.probability[order], np.flatnonzero(is_new))
    return found.take(order[is_new])._replace(probability=chances)


def act_alike(table: Transitions, leader: Ints, n_actions: int) -> bool:
    """Whether each row of merged transitions has the same outcomes as its leader."""
    if (leader == np.arange(len(leader))).all():
        return True
    row, action = np.divmod(table.pair, n_actions)
    counts = np.bincount(row, minlength=len(leader))
    if (counts != counts[leader]).any():
        return False
    twin = ranges((counts.cumsum() - counts)[leader], counts)
    *keys, chance = action, *table[1:]
    is_same = all((key == key[twin]).all() for key in keys)
    return is_same and bool(np.allclose(chance, chance[twin], rtol=1e-12, atol=0))


def leaders(keys: Ints) -> Ints:
    """For each row, the first that has its key."""
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[group])
