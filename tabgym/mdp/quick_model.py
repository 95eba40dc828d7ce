"""Get a model for a caller that can do without one, and so will not wait long."""

from typing import Any

import gymnasium as gym

from tabgym.mdp.adapters import adapter_for
from tabgym.mdp.adapters.mdp_env import MDPEnvAdapter
from tabgym.mdp.mdp import MDP

PATIENCE_SECONDS = 3.0


def quick_model(
    env: gym.Env[Any, Any], use_mask: bool, reset_options: dict[str, Any] | None
) -> MDP:
    """Return the model, or raise NoModelError if there is none to be had in a few seconds.

    A world that changes gives its present layout. Only a derived model follows `reset_options`.
    """
    adapter = adapter_for(env, reset_options, use_mask)
    if isinstance(adapter, MDPEnvAdapter):
        return MDP.from_model(adapter.core.mdp)
    return MDP.from_model(adapter.model(seconds=PATIENCE_SECONDS, progress=False))
