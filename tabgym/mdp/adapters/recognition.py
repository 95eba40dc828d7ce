"""Find the adapter of an environment."""

from typing import Any

import gymnasium as gym

from tabgym.errors import NoModelError
from tabgym.mdp.adapters.base import Adapter
from tabgym.mdp.adapters.blackjack import BlackjackAdapter
from tabgym.mdp.adapters.known import require_known_wrappers
from tabgym.mdp.adapters.mdp_env import MDPEnvAdapter
from tabgym.mdp.adapters.toy_text import ToyTextAdapter

FAMILIES = (MDPEnvAdapter, ToyTextAdapter, BlackjackAdapter)


def adapter_for(env: gym.Env[Any, Any]) -> Adapter:
    """Return an adapter, or raise NoModelError if `env` runs code whose effect is not known."""
    require_known_wrappers(env)
    core = env.unwrapped
    for family in FAMILIES:
        if isinstance(core, family.classes):
            adapter = family(env)
            adapter.require_known_dynamics()
            return adapter
    name = type(core).__name__
    if hasattr(core, "P"):
        raise NoModelError(
            f"nothing shows that {name}.step follows its P; if it does, use "
            "MDP.from_dict(env.unwrapped.P, start=...)"
        )
    raise NoModelError(f"{name} has no transition table")
