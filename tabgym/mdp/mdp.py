"""The public model, with the ways to build it and to run it."""

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

import gymnasium as gym
from numpy.typing import ArrayLike

import tabgym.mdp.sources as sources
from tabgym.mdp.adapters import adapter_for
from tabgym.mdp.env import MDPEnv
from tabgym.mdp.model import Model
from tabgym.mdp.saving import describe_model, rebuild_model
from tabgym.support import checks
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive


class MDP(Model):
    """A finite Markov decision process. Build one with a `from_` method.

    `Model` describes its attributes. `is_estimate` is true of one that `estimate_mdp` returns.
    """

    is_estimate = False

    def __repr__(self) -> str:
        return "estimated " * self.is_estimate + super().__repr__()

    @classmethod
    def from_model(cls, model: Model) -> "MDP":
        """Return a plain model as an MDP that shares its arrays."""
        if isinstance(model, cls):
            return model
        mdp = cls.__new__(cls)
        vars(mdp).update(vars(model))
        return mdp

    @classmethod
    def from_env(
        cls,
        env: gym.Env[Any, Any] | str,
        seconds: float | None = None,
        progress: bool | None = None,
        *,
        reset_options: dict[str, Any] | None = None,
    ) -> "MDP":
        """Return an environment's exact model, or raise NoModelError saying why there is none.

        Unless the model is known, it is derived by running the environment's own code.

        Args:
            env: An environment, which is left as it was, or a registered id.
            seconds: Give up on deriving after this long, if that is less than two minutes.
            progress: Force the display of progress on or off.
            reset_options: What `reset` is given while deriving.
        """
        if seconds is not None:
            seconds = checks.number("seconds", seconds, 0)
        if isinstance(env, str):
            with closing(gym.make(env)) as made:
                return cls.from_env(made, seconds, progress, reset_options=reset_options)
        return cls.from_model(adapter_for(env, reset_options).model(seconds, progress))

    @classmethod
    def from_dict(cls, P: Any, start: ArrayLike = 0) -> "MDP":
        """Read `P[state][action] = [(probability, next_state, reward, terminated), ...]`.

        An action that is missing, or has an empty list, is not legal. `start` is a state or a
        distribution.
        """
        return cls.from_model(sources.from_dict(P, start))

    @classmethod
    def from_arrays(
        cls,
        P: Any,
        R: Any,
        start: ArrayLike = 0,
        *,
        legal: ArrayLike | None = None,
        terminal: Iterable[int] = (),
    ) -> "MDP":
        """Read transition probabilities and rewards.

        Args:
            P: Dense (S, A, S), or SciPy sparse (S * A, S).
            R: (S, A), or shaped like `P`.
            start: A state or a distribution.
            legal: (S, A) flags. The rows of other pairs are ignored.
            terminal: The states, or flags, that end the episode on entry. Their rows are ignored.
        """
        return cls.from_model(sources.from_arrays(P, R, start, legal, terminal))

    @classmethod
    def from_function(
        cls, transitions: Callable[[Any, Any], Any], states: Any, actions: Any, start: Any = None
    ) -> "MDP":
        """Tabulate `transitions(state, action)`.

        Args:
            transitions: Returns or yields (probability, next_state, reward, terminated) tuples;
                nothing where the action is not legal.
            states: A count, a Gymnasium space, or a list of hashable labels.
            actions: Likewise.
            start: A state, or a dict from states to probabilities. By default the first state.
        """
        return cls.from_model(sources.from_function(transitions, states, actions, start))

    @classmethod
    def load(cls, path: FilePath) -> "MDP":
        """Return the model that `save` wrote."""
        content, arrays = read_archive(path, "mdp")
        with refusing_damage(path):
            return cls.from_model(rebuild_model(content, arrays))

    def save(self, path: FilePath) -> None:
        """Write the model, with its spaces and labels, to one file for `tabgym.load`."""
        write_archive(path, "mdp", *describe_model(self))

    def to_env(self, max_episode_steps: int | None = None) -> gym.Env[Any, Any]:
        """Return a Gymnasium environment that follows this model."""
        if max_episode_steps is None:
            return MDPEnv(self)
        limit = checks.integer("max_episode_steps", max_episode_steps, 1)
        return gym.wrappers.TimeLimit(MDPEnv(self), limit)
