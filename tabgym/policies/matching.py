"""A solution or advice on a problem, which need not be the one that it came from."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tabgym.mdp import Model
from tabgym.mdp.labels import Labels
from tabgym.policies.base import Policy
from tabgym.policies.decisions import Decisions
from tabgym.policies.scene import Scene
from tabgym.policies.tables import one_hot
from tabgym.spaces import same_space
from tabgym.spaces.listed import spelled_by
from tabgym.support.aliases import Floats, Ints


class Matched(Policy):
    """States and actions are matched by label where both sides have labels, or by observation."""

    is_rule, guesses = False, True

    def __init__(self, decisions: Decisions, scene: Scene) -> None:
        super().__init__(scene)
        self.decisions, self.horizon = decisions, decisions.horizon
        self.is_timed = bool(self.horizon)
        labels = scene.named.state_labels if scene.named and scene.names_states else ()
        self._is_by_label = any(decisions.find_state(label) is not None for label in labels)
        # Only a solution has a model, and so spaces of its own.
        own: Model | None = getattr(decisions, "mdp", None)
        self._own = own
        fits = own and same_space(own.observation_space, scene.observation_space)
        if own and not (fits or Labels(own).has_states):
            raise ValueError(
                f"the solution's observation_space is {own.observation_space}, "
                f"but the environment's is {scene.observation_space}"
            )

    def states_meant(self, obs: Any) -> Ints:
        """Return the index in the decisions of each state that an observation may stand for."""
        label = self.scene.label_of(obs) if self._is_by_label else obs
        # Without this, the mark of an observation would outweigh a label that is the same number.
        return self.decisions.states_meant(int(label) if isinstance(label, int) else label)

    def choose(self, obs: Any, mask: Any, time: int) -> int:
        choice = self.decisions.choice_in(self.states_meant(obs), obs, time)
        if choice < 0:
            raise self.no_action(obs)
        if (action := self._actions[choice]) is None:
            raise ValueError(f"the problem has no action {self.decisions.action_labels[choice]!r}")
        return action

    @cached_property
    def _actions(self) -> Sequence[int | None]:
        """The problem's index for each of the decisions' actions, all found in one way."""
        labels, own, scene = self.decisions.action_labels, self._own, self.scene
        by_label = [scene.find_action(label) for label in labels]
        if None not in by_label:
            return by_label
        if own and not scene.names_actions and same_space(own.action_space, scene.action_space):
            return range(len(labels))
        by_index = [scene.index_of_action(spelled_by(label)) for label in labels]
        return by_label if None in by_index or (own and Labels(own).has_actions) else by_index

    def read(self, time: int) -> Floats:
        model = self.scene.model
        if model and _is_same(self._own, model):
            return one_hot(model, np.atleast_2d(self.decisions.policy)[time])
        if not (table := super().read(time)).any():
            first = int(model.start.argmax()) if model else 0
            raise self.decisions.unknown(self.scene.label_of(self.scene.met_in(first)[0]))
        return table


def _is_same(own: Model | None, model: Model) -> bool:
    """Whether the two number their states and actions alike, hidden states included."""
    return own is model or (
        own is not None
        and (own.state_labels, own.action_labels) == (model.state_labels, model.action_labels)
        and same_space(own.observation_space, model.observation_space)
        and np.array_equal(own.observed, model.observed)
        and all(map(np.array_equal, own.outcomes, model.outcomes))
    )
