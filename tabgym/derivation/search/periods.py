"""Tell whether a count of steps is a time limit that also gives the hour."""

import numpy as np

from tabgym.derivation.search.graph import Graph
from tabgym.derivation.search.transitions import act_alike, leaders, merged, transitions_of


def common_limit(graph: Graph) -> int | None:
    """The step at which every episode that lasts is truncated, if none is before."""
    found, last = transitions_of(graph), int(graph.steps[-1])
    steps = graph.steps[found.pair[found.truncated & ~found.terminated] // graph.n_actions]
    return last + 1 if len(steps) and (steps == last).all() else None


def repeats(graph: Graph, period: int) -> bool:
    """Whether each node acts as it did a period before, but for truncating."""
    found = transitions_of(graph)
    table = merged(found._replace(truncated=np.zeros_like(found.truncated)))
    return act_alike(table, leaders(graph.visited * period + graph.steps % period), graph.n_actions)
