"""Find the adapter of an environment."""

from contextlib import suppress
from typing import Any

import gymnasium as gym

from tabgym.errors import NoModelError
from tabgym.mdp.adapters.base import Adapter
from tabgym.mdp.adapters.blackjack import BlackjackAdapter
from tabgym.mdp.adapters.derived import DerivedAdapter
from tabgym.mdp.adapters.known import require_known_wrappers
from tabgym.mdp.adapters.mdp_env import MDPEnvAdapter
from tabgym.mdp.adapters.toy_text import ToyTextAdapter
from tabgym.support.user_code import is_ours

FAMILIES = (MDPEnvAdapter, ToyTextAdapter, BlackjackAdapter)


def adapter_for(
    env: gym.Env[Any, Any],
    reset_options: dict[str, Any] | None = None,
    use_mask: bool = True,
    trusts_subclasses: bool = True,
) -> Adapter:
    """Return the adapter of a known family, or else one that derives a model when it is asked.

    Args:
        env: The environment, with its wrappers.
        reset_options: What `reset` is given, which only a derived model follows.
        use_mask: Whether a derived model leaves out the actions that a mask forbids.
        trusts_subclasses: Whether someone else's subclass that keeps `step` and `reset` counts as
            known. It may still have side effects, or draw differently.
    """
    kind = type(env.unwrapped)
    is_trusted = trusts_subclasses or is_ours(kind)
    with suppress(NoModelError):
        require_known_wrappers(env)
        for family in FAMILIES:
            if kind in family.classes or (is_trusted and issubclass(kind, family.classes)):
                adapter = family(env)
                adapter.require_known_dynamics()
                return adapter
    return DerivedAdapter(env, reset_options, use_mask)
