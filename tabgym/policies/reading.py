"""Read a user's policy as a table over a model: by index, by observation or by label."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.labels import Labels
from tabgym.policies.tables import probability_table
from tabgym.spaces.listed import hashable
from tabgym.support.aliases import Floats


class ByState(np.ndarray[Any, Any]):
    """Marks a policy table whose rows are states. Those of a user's table may be observations."""


def policy_table(mdp: MDP, policy: Any) -> Floats:
    """A user's policy as a checked table. States that look alike get the same row."""
    if isinstance(policy, Mapping):
        return probability_table(_named_table(mdp, policy), mdp.legal)
    given = np.asarray(policy)
    lengths = (mdp.states.size,) if mdp.has_hidden_state else (mdp.n_states, mdp.states.size)
    if given.ndim and len(given) in lengths and not isinstance(policy, ByState):
        given = given[mdp.observed]
    return probability_table(given, mdp.legal)


def timed_policy_table(mdp: MDP, policy: Any, horizon: int) -> Floats:
    """`policy_table`, or one for each time step if the policy has a row or a table for each."""
    if isinstance(policy, Mapping):
        return policy_table(mdp, policy)
    given = np.asanyarray(policy)
    has_timed_actions = given.shape == (horizon, mdp.n_states) and given.dtype.kind in "iu"
    if has_timed_actions or (given.ndim == 3 and len(given) >= horizon):
        return np.stack([policy_table(mdp, row) for row in given[:horizon]])
    return policy_table(mdp, given)


def _named_table(mdp: MDP, policy: Mapping[Any, Any]) -> Floats:
    """The (S, A) table of a dict that gives each state an action, or a dict of actions' chances.

    The states and actions of a model with no labels are named by its observations and actions.
    """
    labels, table = Labels(mdp), np.zeros(mdp.legal.shape)
    rule = {hashable(state): choice for state, choice in policy.items()}
    numbers = {hashable(action): number for number, action in enumerate(labels.actions)}
    live = np.flatnonzero(mdp.live).tolist()
    for state, label in zip(live, labels.of_states(live), strict=True):
        if (key := hashable(label)) not in rule:
            raise ValueError(f"the policy has no action for state {label!r}: add one to its dict")
        choice = rule[key]
        # A dict is one action if the problem has such an action, as a Dict space does.
        is_mixed = isinstance(choice, Mapping) and hashable(choice) not in numbers
        for action, chance in choice.items() if is_mixed else [(choice, 1.0)]:
            number = numbers.get(hashable(action))
            if number is None or (chance and not mdp.legal[state, number]):
                legal = [labels.actions[a] for a in np.flatnonzero(mdp.legal[state]).tolist()]
                raise ValueError(
                    f"the policy takes {action!r} in state {label!r}, where the actions are {legal}"
                )
            table[state, number] = chance
    return table
