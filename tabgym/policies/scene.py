"""A problem as a policy meets it: its observations, labels, actions and masks."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.envs.toy_text import TaxiEnv

from tabgym.adapters.recognition import adapter_for, quick_model
from tabgym.adapters.toy_text import advisory_masks
from tabgym.adapters.wrappers import layers
from tabgym.errors import NoModelError
from tabgym.mdp import Model
from tabgym.mdp.env import labelled_model
from tabgym.mdp.labels import Labels
from tabgym.spaces import Index, index_of
from tabgym.spaces.listed import hashable, spelled_by
from tabgym.spaces.masks import masking_layer
from tabgym.support.aliases import Bools, Ints


class Scene:
    """Its rows are the states of the model or, if none is at hand, the observations.

    Args:
        problem: An environment or a model.
        model: The environment's model, if it is known.
        use_mask: Whether the policy is shown the environment's masks, and held to them.
    """

    def __init__(
        self, problem: Env | Model, model: Model | None = None, use_mask: bool = True
    ) -> None:
        self.observation_space, self.action_space = problem.observation_space, problem.action_space
        self.env = None if isinstance(problem, Model) else problem
        self.named = problem if isinstance(problem, Model) else labelled_model(problem) or model
        self.model, self.use_mask = model or self.named, use_mask
        self.labels = Labels(self.named) if self.named else None
        self.names_states = bool(self.labels and self.labels.has_states)
        self.names_actions = bool(self.labels and self.labels.has_actions)

    def numbered(self, count: int | None = None) -> "Scene":
        """This scene, or one with a model if only that can list the states, or so many."""
        if self.model or not self.env:
            return self
        with suppress(TypeError, ValueError):
            if count in (self.states.size, None):
                return self
        model = adapter_for(self.env, use_mask=self.use_mask).model()
        return Scene(self.env, model, self.use_mask)

    def informed(self) -> "Scene":
        """The same rows with their masks and endings, if a model that tells those is quick."""
        if self.env and not self.model:
            with suppress(NoModelError):
                if (model := quick_model(self.env, self.use_mask, None)).is_by_observation:
                    return Scene(self.env, model, self.use_mask)
        return self

    @cached_property
    def states(self) -> Index:
        """The numbering of the observations."""
        return self.model.states if self.model else index_of(self.observation_space)

    @cached_property
    def actions(self) -> Index:
        """The numbering of the actions."""
        return index_of(self.action_space)

    @cached_property
    def observed(self) -> Ints:
        """The index of each row's observation."""
        return self.model.observed if self.model else np.arange(self.states.size)

    @cached_property
    def legal(self) -> Bools:
        """The actions that each row offers."""
        return (
            self.model.legal if self.model else np.ones((self.states.size, self.actions.size), bool)
        )

    @cached_property
    def live(self) -> Bools:
        """The rows that offer any."""
        return self.model.live if self.model else np.ones(self.states.size, bool)

    @cached_property
    def masks(self) -> Bools | None:
        """The mask that a policy is shown in each row, if it is shown any."""
        if not (self.use_mask and (model := self.model)):
            return None
        masks = model.masks if model.is_derived or not self.env else advisory_masks(self.env)
        if masks is None and not model.legal[model.live].all():
            return np.asarray(model.legal | ~model.live[:, None])
        return masks

    def met_in(self, row: int) -> tuple[Any, Any]:
        """The observation and the mask of a row."""
        mask = None if self.masks is None else self.masks[row].astype(np.int8)
        return self.states.decode(int(self.observed[row])), mask

    def allowed_by(self, mask: Any) -> Bools | None:
        """The legal actions, if a mask that the environment gave limits them."""
        return None if mask is None or self._only_advises else self.actions.flatten_mask(mask)

    def label_of(self, obs: Any) -> Any:
        """What the user calls the state that shows this observation."""
        if self.named and self.names_states:
            return self.named.state_labels[self.named.states.encode(obs)]
        return int(obs) if isinstance(obs, int) else obs

    def action_label(self, action: int) -> Any:
        """What the user calls the action with this index."""
        return self.labels.actions[action] if self.labels else self.actions.decode(action)

    def find_state(self, label: Any) -> int | None:
        """The index of the observation of the state that the user calls this, if there is one."""
        if self.names_states:
            return self._state_numbers.get(hashable(label))
        return self.index_of_state(label)

    def index_of_state(self, obs: Any) -> int | None:
        """The index of an observation, if it is one."""
        return _index_in(self.states, obs)

    def find_action(self, label: Any) -> int | None:
        """The index of the action that the user calls this, if there is one."""
        if self.names_actions:
            found = self._action_numbers.get(hashable(label))
            return self._action_numbers.get(hashable(spelled_by(label))) if found is None else found
        return self.index_of_action(spelled_by(label))

    def index_of_action(self, action: Any) -> int | None:
        """The index of an element of the action space, if it is one."""
        return _index_in(self.actions, action)

    @cached_property
    def _state_numbers(self) -> dict[Any, int]:
        return {hashable(self.label_of(self.states.decode(s))): s for s in range(self.states.size)}

    @cached_property
    def _action_numbers(self) -> dict[Any, int]:
        return {hashable(self.action_label(a)): a for a in range(self.actions.size)}

    @cached_property
    def _only_advises(self) -> bool:
        """Taxi's mask only marks the actions that change nothing."""
        env = self.env
        return bool(
            env and isinstance(env.unwrapped, TaxiEnv) and not masking_layer([*layers(env)])
        )


def _index_in(index: Index, element: Any) -> int | None:
    try:
        return index.encode(element)
    except (TypeError, ValueError):
        return None
