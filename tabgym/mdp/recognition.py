"""Decide whether an environment's table is the truth, from what the environment is.

Probing cannot decide it: fickle Taxi departs from its table in 4 steps of 8,300.
"""

import inspect
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv, blackjack

from tabgym.errors import NoModelError
from tabgym.mdp.blackjack import blackjack_model
from tabgym.mdp.env import MDPEnv
from tabgym.mdp.model import MDP
from tabgym.support.arrays import Bools

KNOWN = (MDPEnv, FrozenLakeEnv, CliffWalkingEnv, TaxiEnv, BlackjackEnv)
INERT = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
# These leave the dynamics alone, but need real steps.
RECORDING = (
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)


def layers(env: gym.Env[Any, Any]) -> Iterator[gym.Env[Any, Any]]:
    """The wrappers from the outside in, then the environment."""
    if isinstance(env, gym.vector.VectorEnv):
        raise TypeError("a vector environment is several at once: use gym.make, not gym.make_vec")
    if not isinstance(env, gym.Env):
        raise TypeError(f"expected a Gymnasium environment from gym.make, not {env!r}")
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def time_limit(env: gym.Env[Any, Any]) -> int | None:
    """The step at which episodes are truncated. `env.spec` reports only the outermost limit."""
    limits = [w._max_episode_steps for w in layers(env) if isinstance(w, wrappers.TimeLimit)]
    return min(limits, default=None)


def require_known_dynamics(env: gym.Env[Any, Any]) -> None:
    """Raise NoModelError unless stepping `env` runs only code whose effect is known."""
    *wrapping, core = layers(env)
    for wrapper in wrapping:
        if type(wrapper) not in INERT + RECORDING:
            raise NoModelError(f"the {type(wrapper).__name__} wrapper may change the dynamics")
        _require_original(wrapper, type(wrapper))
    base = next((cls for cls in KNOWN if isinstance(core, cls)), None)
    name = type(core).__name__
    if base is None and hasattr(core, "P"):
        raise NoModelError(
            f"nothing shows that {name}.step follows its P; if it does, use "
            "MDP.from_dict(env.unwrapped.P, start=...)"
        )
    if base is None:
        raise NoModelError(f"{name} has no transition table")
    _require_original(core, base)
    if base is BlackjackEnv and blackjack.deck != [*range(1, 11), 10, 10, 10]:
        raise NoModelError("Gymnasium's deck of cards has been changed")
    if getattr(core, "fickle_passenger", False):
        raise NoModelError("a fickle passenger changes destination, which Taxi's P leaves out")


def model_of(env: gym.Env[Any, Any]) -> MDP:
    """See `MDP.from_env`."""
    require_known_dynamics(env)
    core: Any = env.unwrapped
    if isinstance(core, MDPEnv):
        if len(core.phases) > 1:
            raise NoModelError(
                "the world changes as time passes; env.unwrapped.mdp is its present layout"
            )
        return core.mdp
    if isinstance(core, BlackjackEnv):
        return blackjack_model(bool(core.sab), bool(core.natural))
    mdp = MDP.from_dict(core.P, core.initial_state_distrib)
    if mdp.legal.shape != (core.observation_space.n, core.action_space.n) or not mdp.legal.all():
        raise NoModelError("P does not cover the environment's spaces")
    return mdp


def advisory_masks(env: gym.Env[Any, Any]) -> Bools | None:
    """Taxi's masks, which mark actions that change nothing although they are legal."""
    core = env.unwrapped
    if not isinstance(core, TaxiEnv):
        return None
    return np.array([core.action_mask(state) for state in range(len(core.P))], bool)


def _require_original(layer: object, base: type) -> None:
    for name in ("step", "reset", "action_mask", "_get_obs", "_observe"):
        method = getattr(base, name, None)
        if method is None:
            continue
        patched = method.__code__.co_filename not in map(inspect.getfile, base.__mro__[:-1])
        if patched or name in vars(layer) or getattr(type(layer), name) is not method:
            raise NoModelError(f"{type(layer).__name__} has a {name} of its own")
