"""What people call a model's states and actions, as opposed to what its environment does."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

from tabgym.mdp.model import Model


class Observation(int):
    """An observation that could be mistaken for a label, because the labels are numbers too."""


class Labels:
    """The labels of a model. Where it has none, its observations and actions stand for them."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.has_states = _are_given(model.state_labels)
        self.has_actions = _are_given(model.action_labels)

    def of_states(self, states: Iterable[int]) -> list[Any]:
        """Return the label of each of these states."""
        model = self._model
        if self.has_states:
            return [model.state_labels[state] for state in states]
        return [model.states.decode(int(model.observed[state])) for state in states]

    @cached_property
    def actions(self) -> Sequence[Any]:
        """The label of each action."""
        model = self._model
        if self.has_actions:
            return model.action_labels
        return [model.actions.decode(action) for action in range(model.n_actions)]

    @cached_property
    def resemble_observations(self) -> bool:
        """Whether a number could mean either a label or an observation, with different results."""
        if not self.has_states:
            return self.has_actions
        return any(isinstance(label, Real) for label in self._model.state_labels)


def _are_given(labels: Sequence[Any]) -> bool:
    return not (isinstance(labels, range) and labels == range(len(labels)))
