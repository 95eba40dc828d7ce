"""Any other environment, whose model is derived from its own code."""

import copy
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from gymnasium import Env, wrappers
from gymnasium.envs.toy_text import TaxiEnv

from tabgym.adapters.adapting import name_of_env
from tabgym.adapters.base import Adapter
from tabgym.adapters.wrappers import (
    active_layers,
    layers,
    outer_time_limits,
    require_no_recording,
)
from tabgym.derivation.chance.source import OWN_GENERATOR
from tabgym.derivation.deriving import Derivation, derive
from tabgym.derivation.dynamics import GraphDynamics
from tabgym.derivation.handover import Handover
from tabgym.derivation.search.limits import NotDerived, OutOfTime
from tabgym.derivation.state.subject import Subject, with_originals
from tabgym.errors import NoModelError, NotCompilableError
from tabgym.mdp.env import labelled_model
from tabgym.mdp.labels import Labels
from tabgym.mdp.model import Model
from tabgym.spaces.masks import masking_layer
from tabgym.support.aliases import Array


class DerivedAdapter(Adapter):
    """The adapter of an environment whose code we have not read.

    Args:
        env: The environment, with its wrappers.
        reset_options: What `reset` is given.
        use_mask: Whether agents keep to its masks, so that other actions are not legal.
    """

    def __init__(self, env: Env, reset_options: dict[str, Any] | None, use_mask: bool) -> None:
        self.env = env
        # Taxi's mask only marks the actions that change nothing.
        is_advice = isinstance(env.unwrapped, TaxiEnv) and not masking_layer(list(layers(env)))
        obeys_masks = use_mask and not is_advice
        self._subject = Subject(
            active_layers(env), reset_options, obeys_masks, env.observation_space
        )
        self._derivation: Derivation | None = None

    def declare(self, records: tuple[str, ...], trust: tuple[str, ...]) -> None:
        """Take the user's word that these fields affect nothing and these packages are pure."""
        self._subject = self._subject._replace(records=records, trust=trust)

    def model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        try:
            if any(isinstance(layer, wrappers.Autoreset) for layer in layers(self.env)):
                raise NotDerived("the Autoreset wrapper reports false steps, so remove it")
            self._derivation = derive(self._subject, seconds, progress)
        except NoModelError as error:
            kind = OutOfTime if isinstance(error, OutOfTime) else NotDerived
            # Sampling would meet the same obstacle.
            is_final = type(error) is NotDerived
            refusal = kind(
                f"no model of {name_of_env(self.env)} could be derived: {error}",
                None
                if is_final
                else "tabgym.estimate_mdp(env, steps=...) samples an estimate instead",
            )
            refusal.acts_outside = getattr(error, "acts_outside", False)
            raise refusal from (error if hasattr(error, "__notes__") else None)
        return _labelled(self._derivation.model, labelled_model(self.env))

    def require_compilable(self) -> None:
        """Derive the model, and refuse recording wrappers, a window and foreign randomness."""
        require_no_recording(self.env)
        if self._derived.fetched:
            # Real steps would import these, and a state that is handed back may refer to them.
            for name in sorted(self._derived.fetched):
                import_module(name)
            self.model()
        if reason := self._derived.graph.why_no_replay:
            is_plain = not hasattr(with_originals(self._subject.layers)[-1], "np_random")
            if is_plain and reason.endswith(OWN_GENERATOR):
                reason += ", having set that to np.random.default_rng() in __init__"
            raise NotCompilableError(reason)

    def take_over(self, observation: Any, episode_steps: int | None) -> GraphDynamics:
        return self._handover.take_over(observation, episode_steps)

    def hand_back(self, episode_steps: int) -> tuple[Any, Array | None]:
        """Set the environment's state and counts of steps. Its bookkeeping stays as it was."""
        for wrapper in outer_time_limits(self.env):
            wrapper._elapsed_steps = episode_steps
        observation, mask = self._handover.hand_back()
        return observation, None if mask is None else np.array(mask, np.int8)

    @property
    def _derived(self) -> Derivation:
        if self._derivation is None:
            self.model()
        assert self._derivation is not None
        return self._derivation

    @cached_property
    def _handover(self) -> Handover:
        return Handover(self._derived, self._subject)


def _labelled(derived: Model, inner: Model | None) -> Model:
    """A wrapper that keeps a model's observations and actions keeps its labels too."""
    if inner is None or not (Labels(inner).has_states or Labels(inner).has_actions):
        return derived
    if derived.has_hidden_state or derived.n_states != inner.n_states:
        return derived
    named = copy.copy(derived)
    named.state_labels, named.action_labels = inner.state_labels, inner.action_labels
    return named
