"""Turn the graph of a search into a model."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from tabgym.derivation.search.graph import Graph
from tabgym.derivation.search.limits import NotDerived
from tabgym.derivation.search.periods import episode_length
from tabgym.derivation.search.transitions import (
    Transitions,
    act_alike,
    leaders,
    merged,
    transitions_of,
)
from tabgym.derivation.state.subject import Subject
from tabgym.mdp.model import Model, Outcomes
from tabgym.spaces import Index, ListedIndex, index_of
from tabgym.spaces.index import Outside, has_at_most
from tabgym.support.aliases import Array, Ints, Space

# A model has a row for every observation of its space unless that takes more pairs than this.
_MAX_LISTED_PAIRS = 20_000_000


def require_valid(observations: Iterable[Any], space: Space, n_actions: int) -> None:
    """Refuse an observation that is not in a space, if that can be listed."""
    if has_at_most(space, _MAX_LISTED_PAIRS // n_actions):
        _require_encodable(observations, index_of(space))


def _require_encodable(observations: Iterable[Any], index: Index) -> None:
    try:
        for observation in observations:
            index.encode(observation)
    except Outside as refusal:
        reason = f"it can give an observation that is not valid: {refusal.of_observation()}"
        raise NotDerived(reason) from None


def _observation_index(space: Space, graph: Graph) -> Index:
    """Number the whole space if that is possible, and otherwise the observations that occur."""
    if has_at_most(space, _MAX_LISTED_PAIRS // graph.n_actions):
        return index_of(space)
    shown = np.unique(graph.nodes.observation[graph.outcomes.node[~graph.outcomes.terminated]])
    return ListedIndex(space, [graph.observations[number] for number in shown.tolist()])


def shown_by_nodes(graph: Graph, index: Index) -> Ints:
    """The index of each node's observation. It is -1 for a last one that the space lacks."""
    codes = np.full(len(graph.observations), -1)
    for number, observation in enumerate(graph.observations):
        with suppress(Outside):
            codes[number] = index.encode(observation)
    acted_on = graph.nodes.observation[graph.visited]
    _require_encodable((graph.observations[x] for x in acted_on[codes[acted_on] < 0]), index)
    return codes[graph.nodes.observation]


def tabulate(graph: Graph, subject: Subject, hidden: list[str]) -> Model:
    """Return the model, indexed by observation if that decides everything.

    It starts with a row for each item of `graph.visited`, or for the first of each in a period.

    Args:
        graph: What the search found.
        subject: The environment.
        hidden: The names of the fields that can differ while the observation is the same.
    """
    index, n_actions = _observation_index(subject.observation_space, graph), graph.n_actions
    shown, nodes, steps, kept = shown_by_nodes(graph, index), graph.visited, graph.steps, None
    if graph.period:
        kept = np.unique(leaders(nodes * graph.period + steps % graph.period))
        nodes, steps = nodes[kept], steps[kept] % graph.period
    masks = graph.masks()[nodes] if any(graph.nodes.mask) else None

    found = transitions_of(graph, kept)
    is_cut = found.truncated & ~found.terminated & (not graph.period)
    is_seen = np.isin(shown[found.node[is_cut]], shown[nodes]).all()
    row, find = found.pair // n_actions, _finder(nodes, steps)
    found = found._replace(
        # An ending whose observation has no index is taken to stay where it was.
        node=np.where(shown[found.node] < 0, nodes[row], found.node),
        truncated=np.zeros_like(is_cut),
    )
    starts, table, observed, limit = slice(graph.spans.size[0]), None, None, graph.time_limit
    # Whatever counts the steps, it is only a time limit if the observation decides all the rest.
    if is_cut.any() and is_seen:
        goes_on = ~(found.terminated | is_cut)
        moves = row[goes_on], find(found.node, steps[row] + graph.is_timed)[goes_on]
        first = find(graph.outcomes.node[starts], 0)
        length = episode_length(len(nodes), first, moves, row[is_cut])
        if length and (table := _by_observation(found, shown, nodes, masks, n_actions)):
            limit, is_cut = min(length, limit or length), found.truncated
    found = found._replace(terminated=found.terminated | is_cut)
    if (table := table or _by_observation(found, shown, nodes, masks, n_actions)) is None:
        later = steps[row] + graph.is_timed
        reached = find(found.node, later % graph.period if graph.period else later)
        table, observed = _by_state(found, shown, nodes, reached, index.size)
        rows: Ints = np.arange(len(nodes))
        size, start_states = len(observed), find(graph.outcomes.node[starts], 0)
    else:
        size, rows, start_states = index.size, shown[nodes], shown[graph.outcomes.node[starts]]

    pair, next_state, reward, sd, ends, _, chance = table
    chance = chance / np.bincount(pair, chance)[pair]
    start = np.bincount(start_states, graph.outcomes.probability[starts], size)
    variance = np.bincount(pair, chance * sd**2, size * n_actions).reshape(size, n_actions)
    model = Model(
        size,
        n_actions,
        Outcomes(pair, chance, next_state, reward, ends),
        start / start.sum(),
        observation_space=subject.observation_space,
        action_space=subject.layers[0].action_space,
        observed=observed,
        reward_sd=np.sqrt(variance) if variance.any() else None,
        states=index,
    )
    model.is_derived, model.has_hidden_state = True, observed is not None
    model.neglected, model.time_limit = graph.neglected, limit
    notes = {
        f"the observation hides {', '.join(hidden)}": model.has_hidden_state and hidden,
        "the model ends where the environment truncates, as that is more than a limit on the "
        "number of steps": is_cut.any(),
    }
    model.assumptions = "\n".join(note for note, applies in notes.items() if applies)
    if masks is not None:
        model.masks = np.ones((size, n_actions), bool)
        model.masks[rows] = masks | ~masks.any(axis=1, keepdims=True)
    return model


def _by_observation(
    found: Transitions, shown: Ints, nodes: Ints, masks: Array | None, n_actions: int
) -> Transitions | None:
    """The transitions between observations, or None if rows that look alike act differently."""
    observed = shown[nodes]
    leader = leaders(observed)
    if masks is not None and (masks != masks[leader]).any():
        return None
    table = merged(found._replace(node=shown[found.node]))
    if not act_alike(table, leader, n_actions):
        return None
    row, action = np.divmod(table.pair, n_actions)
    pair, is_leading = observed[row] * n_actions + action, np.flatnonzero(leader[row] == row)
    return table._replace(pair=pair).take(is_leading[np.argsort(pair[is_leading], kind="stable")])


def _by_state(
    found: Transitions, shown: Ints, nodes: Ints, reached: Ints, n_observations: int
) -> tuple[Transitions, Ints]:
    """The transitions to the rows `reached`, and the observation of each state."""
    # An ending leads to a state with no actions, one for each observation.
    finals, final = np.unique(shown[found.node[found.terminated]], return_inverse=True)
    reached[found.terminated] = len(nodes) + final
    observed = np.concatenate([shown[nodes], finals])
    if len(observed) == n_observations:
        # The length of a policy then tells whether it is for states or for observations.
        observed = np.append(observed, 0)
    return merged(found._replace(node=reached)), observed


def _finder(nodes: Ints, steps: Ints) -> Callable[[Ints, Any], Ints]:
    """Return a function from nodes and steps to their rows."""
    stride = steps.max() + 2
    keys = nodes * stride + steps
    order = np.argsort(keys)

    def find(node: Ints, step: Any) -> Any:
        places = np.searchsorted(keys[order], node * stride + step)
        return order[np.minimum(places, len(keys) - 1)]

    return find
