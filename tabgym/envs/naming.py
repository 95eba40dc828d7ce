"""How to show people a world's actions and layout, for Gymnasium's worlds too."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs import toy_text

from tabgym.envs.grid.description import ARROWS, CLIFF, FLOOR, GOAL
from tabgym.envs.grid.world import GridWorld
from tabgym.envs.worlds.blackjack import Blackjack
from tabgym.mdp import MDPEnv
from tabgym.mdp.adapters import cliff_cells, layers
from tabgym.spaces import index_of
from tabgym.support.arrays import Array

_KNOWN_NAMES: dict[type, tuple[str, ...]] = {
    toy_text.FrozenLakeEnv: tuple("←↓→↑"),
    toy_text.CliffWalkingEnv: tuple("↑→↓←"),
    toy_text.TaxiEnv: (*"↓↑→←", "pick", "drop"),
    toy_text.BlackjackEnv: ("stick", "hit"),
    Blackjack: ("stick", "hit"),
}


def keeps_actions(env: gym.Env[Any, Any]) -> bool:
    """Whether actions mean what they do to the environment inside the wrappers."""
    is_mapped = any(isinstance(layer, gym.ActionWrapper) for layer in layers(env))
    return not is_mapped and env.action_space is env.unwrapped.action_space


def action_names(env: gym.Env[Any, Any]) -> list[str]:
    """A short name for each action, by index."""
    core, actions = env.unwrapped, index_of(env.action_space)
    if keeps_actions(env):
        if isinstance(core, GridWorld):
            return [ARROWS[move] for move in core.grid.moves]
        if type(core) in _KNOWN_NAMES:
            return list(_KNOWN_NAMES[type(core)])
        if isinstance(core, MDPEnv) and not isinstance(core.mdp.action_labels, range):
            return list(map(str, core.mdp.action_labels))
    return [str(actions.decode(index)) for index in range(actions.size)]


def map_of(env: gym.Env[Any, Any]) -> Array | None:
    """A character for each state, in rows and columns, if the world is a grid."""
    core = env.unwrapped
    if isinstance(core, GridWorld):
        return core.grid.cells
    if isinstance(core, toy_text.FrozenLakeEnv):
        return np.char.replace(np.asarray(core.desc, str), "F", FLOOR)
    if isinstance(core, toy_text.CliffWalkingEnv):
        cells = np.where(cliff_cells(core), CLIFF, FLOOR)
        cells[-1, -1] = GOAL
        return cells
    return None
