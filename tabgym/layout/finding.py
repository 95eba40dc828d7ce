"""Choose the layout of any environment."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
from gymnasium import Env

from tabgym.adapters.wrappers import layers
from tabgym.layout.description import NO_STATE, Axis, Layout
from tabgym.layout.known import known_actions, known_layout
from tabgym.layout.parts import Parts, parts_of_labels, parts_of_space
from tabgym.mdp import Model
from tabgym.mdp.env import MDPEnv, labelled_model
from tabgym.mdp.labels import Labels
from tabgym.spaces import index_of


def layout_of(env: Env, model: Model | None = None) -> Layout:
    """Lay out the indices of a finite observation space.

    Args:
        env: The environment.
        model: Its model, if that is at hand. States in which it never acts are then left blank.
    """
    core, actions, size = env.unwrapped, action_names(env), index_of(env.observation_space).size
    layout = known_layout(core, actions) if _keeps_observations(env) else None
    own = labelled_model(env)
    if layout is None or layout.n_states > size:
        if own and Labels(own).has_states:
            layout = parts_of_labels(own.state_labels).arranged(actions)
        else:
            layout = parts_of_space(env.observation_space).arranged(actions)
    model = model or own
    # A map shows its own endings, and an agent is drawn on them.
    if model is None or not model.is_by_observation or (layout.grid and not layout.sliced):
        return layout
    states = np.where(model.live[layout.states], layout.states, NO_STATE)
    return replace(layout, states=states, start=int(model.observed[model.start.argmax()]))


def numbered_layout(env: Env, count: int, name: str) -> Layout:
    """Lay out states that are known only by their numbers."""
    return Parts.in_order(Axis(name, range(count))).arranged(action_names(env))


def layout_of_model(env: Env, model: Model) -> Layout:
    """Lay out the states of the environment's model, which may not be its observations."""
    if model.is_by_observation:
        return layout_of(env, model)
    return numbered_layout(env, model.n_states, "state of the model")


def action_names(env: Env) -> list[str]:
    """A short name for each action, by index."""
    core, actions = env.unwrapped, index_of(env.action_space)
    if _keeps_actions(env):
        if (names := known_actions(core)) and len(names) == actions.size:
            return names
        if isinstance(core, MDPEnv) and Labels(core.mdp).has_actions:
            return list(map(str, core.mdp.action_labels))
    return [str(actions.decode(index)) for index in range(actions.size)]


def _keeps_actions(env: Env) -> bool:
    """Whether actions mean what they do to the environment inside the wrappers."""
    is_mapped = any(isinstance(layer, gym.ActionWrapper) for layer in layers(env))
    return not is_mapped and env.action_space is env.unwrapped.action_space


def _keeps_observations(env: Env) -> bool:
    is_mapped = any(isinstance(layer, gym.ObservationWrapper) for layer in layers(env))
    return not is_mapped and env.observation_space is env.unwrapped.observation_space
