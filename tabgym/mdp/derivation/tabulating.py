"""Turn the graph of a search into a model."""

from itertools import chain
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.errors import NoModelError
from tabgym.mdp.derivation import limits
from tabgym.mdp.derivation.graph import Graph
from tabgym.mdp.model import Model, Outcomes
from tabgym.spaces import Index, ListedIndex, index_of
from tabgym.spaces.index import has_at_most
from tabgym.support.arrays import Array, Ints

# A model has a row for every observation of its space unless that takes more pairs than this.
_MAX_LISTED_PAIRS = 20_000_000


def observation_index(space: gym.Space[Any], graph: Graph) -> Index:
    """Number the whole space if that is possible, and otherwise the observations that occur."""
    try:
        if has_at_most(space, _MAX_LISTED_PAIRS // graph.n_actions):
            return index_of(space)
    except (TypeError, ValueError):
        pass
    return ListedIndex(space, graph.observations)


def tabulate(graph: Graph, env: gym.Env[Any, Any]) -> Model:
    """Return the model, indexed by observation if that decides everything."""
    index, n_actions = observation_index(env.observation_space, graph), graph.n_actions
    try:
        codes = np.array([index.encode(observation) for observation in graph.observations])
    except ValueError as error:
        raise NoModelError(f"it can give an observation that is not valid: {error}") from None
    shown = codes[[node.observation for node in graph.nodes]]
    nodes, steps = np.array(graph.visited).T
    pair, entries = _entries(graph)
    probability, reached, reward, sd, terminated, truncated = (
        np.fromiter(chain.from_iterable(graph.outcomes), float).reshape(-1, 6).T
    )
    reached, ends = reached.astype(np.int64), (terminated + truncated) > 0
    starts = slice(graph.start.first, graph.start.stop)
    masks = None
    if any(node.mask for node in graph.nodes):
        masks = np.array([node.mask or (True,) * n_actions for node in graph.nodes])[nodes]

    # First as if each observation were a state.
    rest = reward[entries], ends[entries], sd[entries]
    merged = _merged(pair, shown[reached[entries]], *rest, probability[entries])
    observed, size = shown[nodes], index.size
    leader = np.zeros(size, np.int64)
    leader[observed[::-1]] = np.arange(len(nodes))[::-1]
    is_hidden = not _act_alike(merged, leader[observed], n_actions)
    is_hidden = is_hidden or (masks is not None and (masks != masks[leader[observed]]).any())
    if is_hidden:
        # An ending leads to a state with no actions, one for each observation.
        finals, final = np.unique(shown[reached[entries]], return_inverse=True)
        find = _finder(nodes, steps)
        after = steps[pair // n_actions] + graph.is_timed
        next_state = np.where(ends[entries], len(nodes) + final, find(reached[entries], after))
        used = np.unique(next_state[ends[entries]])
        next_state[ends[entries]] = len(nodes) + np.searchsorted(used, next_state[ends[entries]])
        merged = _merged(pair, next_state, *rest, probability[entries])
        observed = np.concatenate([observed, finals[used - len(nodes)]])
        if len(observed) == size:
            # The length of a policy then tells whether it is for states or for observations.
            observed = np.append(observed, 0)
        size, rows, first_states = len(observed), np.arange(len(nodes)), find(reached[starts], 0)
    else:
        source, action = np.divmod(merged[0], n_actions)
        is_kept = leader[observed[source]] == source
        merged = [
            column[is_kept] for column in (observed[source] * n_actions + action, *merged[1:])
        ]
        order = np.argsort(merged[0], kind="stable")
        merged = [column[order] for column in merged]
        rows, first_states = observed, shown[reached[starts]]

    pair, next_state, reward, ends, sd, chance = merged
    chance = chance / np.bincount(pair, chance)[pair]
    start = np.bincount(first_states, probability[starts], size)
    variance = np.bincount(pair, chance * sd**2, size * n_actions).reshape(size, n_actions)
    model = Model(
        size,
        n_actions,
        Outcomes(pair, chance, next_state, reward, ends),
        start / start.sum(),
        observation_space=env.observation_space,
        action_space=env.action_space,
        observed=observed if is_hidden else None,
        reward_sd=np.sqrt(variance) if variance.any() else None,
        states=index,
    )
    model.is_derived, model.has_hidden_state = True, bool(is_hidden)
    model.neglected, model.time_limit = graph.neglected, graph.time_limit
    if masks is not None:
        model.masks = np.ones((size, n_actions), bool)
        model.masks[rows] = masks | ~masks.any(axis=1, keepdims=True)
    return model


def _entries(graph: Graph) -> tuple[Ints, Ints]:
    """For each transition, its pair in terms of `graph.visited` and its outcome."""
    found: list[int] = []
    for row, (node, step) in enumerate(graph.visited):
        for action in graph.legal_actions(node):
            span = graph.span_at(node, action, step)
            assert span is not None
            found += row * graph.n_actions + action, span.first, span.stop - span.first
    pair, first, counts = np.array(found).reshape(-1, 3).T
    if counts.sum() > 4 * limits.MAX_TRANSITIONS:
        raise NoModelError(f"it has {counts.sum():,} transitions, counting each step separately")
    return pair.repeat(counts), _ranges(first, counts)


def _ranges(first: Ints, counts: Ints) -> Ints:
    return np.asarray(np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts))


def _finder(nodes: Ints, steps: Ints) -> Any:
    """Return a function from nodes and steps to their rows."""
    stride = steps.max() + 2
    keys = nodes * stride + steps
    order = np.argsort(keys)

    def find(node: Ints, step: Ints) -> Any:
        places = np.searchsorted(keys, node * stride + step, sorter=order)
        return order[np.minimum(places, len(keys) - 1)]

    return find


def _merged(*columns: Array) -> list[Array]:
    """Sort by all columns but the last, which is added up where the others are equal."""
    order = np.lexsort(columns[-2::-1])
    *keys, chance = (column[order] for column in columns)
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return [*(key[is_new] for key in keys), np.add.reduceat(chance, np.flatnonzero(is_new))]


def _act_alike(merged: list[Array], leader: Ints, n_actions: int) -> bool:
    """Whether each row has the same outcomes as its leader."""
    row, action = np.divmod(merged[0], n_actions)
    counts = np.bincount(row, minlength=len(leader))
    if (counts != counts[leader]).any():
        return False
    twin = _ranges((counts.cumsum() - counts)[leader], counts)
    *keys, chance = action, *merged[1:]
    is_same = all((key == key[twin]).all() for key in keys)
    return is_same and bool(np.allclose(chance, chance[twin], rtol=1e-12, atol=1e-15))
