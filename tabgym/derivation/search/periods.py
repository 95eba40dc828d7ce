"""Tell whether a count of steps is a time limit that also gives the hour."""

from collections.abc import Iterable

import numpy as np

from tabgym.derivation.search.graph import Graph
from tabgym.derivation.search.transitions import Transitions, act_alike, leaders, merged
from tabgym.mdp.reachability import distances
from tabgym.support.aliases import Ints


def common_limit(graph: Graph, found: Transitions) -> int | None:
    """The step at which every episode that lasts is truncated, if none is before."""
    last = int(graph.steps[-1])
    steps = graph.steps[found.pair[found.truncated & ~found.terminated] // graph.n_actions]
    return last + 1 if len(steps) and (steps == last).all() else None


def episode_length(size: int, starts: Ints, moves: tuple[Ints, Ints], last: Ints) -> int | None:
    """How long episodes are, if all that last go by `moves` to the `last` rows at one step."""
    from scipy.sparse import csr_array

    edges = csr_array((np.ones(len(moves[0])), moves), (size, size))
    steps = distances(edges, np.isin(np.arange(size), starts))
    is_even = (steps[moves[1]] == steps[moves[0]] + 1).all() and (steps[last] == steps.max()).all()
    return int(steps.max()) + 1 if is_even else None


def period_of(graph: Graph, found: Transitions, periods: Iterable[int]) -> int:
    """The least of these after which each node acts as before, but for truncating, or else 0."""
    table = merged(found._replace(truncated=np.zeros_like(found.truncated)))
    for period in sorted(periods):
        leader = leaders(graph.visited * period + graph.steps % period)
        if act_alike(table, leader, graph.n_actions):
            return period
    return 0
