"""Read a policy that names its states and actions, as people write a rule of thumb."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.labels import Labels
from tabgym.spaces.listed import hashable
from tabgym.support.arrays import Floats


def named_table(mdp: MDP, policy: Mapping[Any, Any]) -> Floats:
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
