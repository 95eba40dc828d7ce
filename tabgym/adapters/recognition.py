"""Find the adapter of an environment, and through it the model."""

from contextlib import suppress
from typing import Any

from gymnasium import Env

from tabgym.adapters.base import Adapter
from tabgym.adapters.blackjack import BlackjackAdapter
from tabgym.adapters.derived import DerivedAdapter
from tabgym.adapters.known import require_known_wrappers
from tabgym.adapters.mdp_env import MDPEnvAdapter
from tabgym.adapters.toy_text import ToyTextAdapter
from tabgym.compiler.introspection.ownership import is_ours
from tabgym.errors import NoModelError
from tabgym.mdp.mdp import MDP

FAMILIES = (MDPEnvAdapter, ToyTextAdapter, BlackjackAdapter)
PATIENCE_SECONDS = 3.0


def adapter_for(
    env: Env,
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


def quick_model(env: Env, use_mask: bool, reset_options: dict[str, Any] | None) -> MDP:
    """Return the model, or raise NoModelError if there is none to be had in a few seconds.

    A world that changes gives its present layout. Only a derived model follows `reset_options`.
    """
    adapter = adapter_for(env, reset_options, use_mask)
    return MDP.from_model(adapter.present_model(seconds=PATIENCE_SECONDS, progress=False))
