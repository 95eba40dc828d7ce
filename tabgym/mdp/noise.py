"""Gaussian noise on a model's rewards."""

from typing import Any

import numpy as np

from tabgym.mdp.model import Model


def with_noise(model: Model, reward_sd: Any, pairs: Any = None) -> Model:
    """Give a new model its `reward_sd`, and return it.

    Args:
        model: A model that nothing else refers to yet.
        reward_sd: None, a number, an (S, A) table, or a function of a state and an action.
        pairs: States and actions, if `reward_sd` may have an entry for each of these instead.
    """
    if reward_sd is None:
        return model
    table = np.zeros(model.legal.shape)
    if callable(reward_sd):
        pairs = np.nonzero(model.legal)
        states, actions = model.state_labels, model.action_labels
        reward_sd = [reward_sd(states[s], actions[a]) for s, a in np.transpose(pairs).tolist()]
    given = np.asarray(reward_sd)
    is_numeric = given.dtype.kind in "iuf"
    if is_numeric and given.shape in ((), table.shape):
        table[:] = given
    elif is_numeric and pairs and given.shape == np.shape(pairs[0]):
        table[np.asarray(pairs[0], int), np.asarray(pairs[1], int)] = given
    else:
        raise ValueError(
            f"reward_sd must be a number, a {table.shape} table, or a function of a state and an "
            f"action that gives a number; this gives {given.dtype} with shape {given.shape}"
        )
    table[~model.legal] = 0
    if (wrong := ~(np.isfinite(table) & (table >= 0))).any():
        state, action = np.argwhere(wrong)[0]
        raise ValueError(
            f"{model.describe_state(state)}, action {model.action_labels[action]!r}: "
            f"reward_sd is {table[state, action]}, but must be finite and at least 0"
        )
    model.reward_sd = table if table.any() else None
    return model
