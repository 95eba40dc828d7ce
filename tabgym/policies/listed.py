"""A policy that is written out, with an action or a row of probabilities for each state."""

from functools import cached_property
from typing import Any

import numpy as np

from tabgym.policies.base import Choice, Policy
from tabgym.policies.scene import Scene
from tabgym.policies.tables import are_chances, require_chances
from tabgym.support.aliases import Array, Floats


class ByState(np.ndarray[Any, Any]):
    """Marks a policy table whose rows are states. Those of a user's table may be observations."""


class Listed(Policy):
    """A list or an array. Given a horizon, it may have one of those for each time step."""

    def __init__(self, given: Any, scene: Scene, horizon: int | None) -> None:
        super().__init__(scene)
        self._entries = given
        array = self._as_array(given)
        is_timed_actions = array.ndim == 2 and array.dtype.kind in "iu" and len(array) == horizon
        if (horizon and (array.ndim == 3 and len(array) >= horizon)) or (
            is_timed_actions and array.shape[1] == self._fitted(array.shape[1])
        ):
            self.is_timed, self.horizon = True, len(array)
            is_square = array.shape == (scene.actions.size,) * 2
            if is_square and are_chances(array).all():
                raise ValueError(
                    "this table could hold probabilities, or the actions of each time step: give "
                    "probabilities as floats, and actions by a function of (state, time)"
                )
        self._given = array if self.is_timed else array[None]
        shape, n_actions = self._given.shape[1:], scene.actions.size
        count = self._fitted(shape[0] if shape else 0)
        if array.dtype.kind not in "biuf" or shape not in ((count,), (count, n_actions)):
            raise ValueError(
                f"policy must be {count} actions or a ({count}, {n_actions}) table of "
                f"probabilities, not an array of {array.dtype} with shape {array.shape}"
            )
        model = self.scene.model
        self._is_by_state = isinstance(given, ByState) or bool(
            model and model.has_hidden_state and count != model.states.size
        )
        if len(shape) == 2:
            self._given = np.stack([self._chances(table) for table in self._given])

    def choose(self, obs: Any, mask: Any, time: int) -> Choice:
        index = self.scene.states.encode(obs)
        entries = self._given[time * self.is_timed]
        entry = entries[index]
        if self._is_by_state:
            alike = entries[(self.scene.observed == index) & self.scene.live]
            if (alike != (entry := alike[0])).any():
                raise ValueError(
                    f"the action for {obs!r} depends on state that the observation hides"
                )
        if entries.ndim == 2:
            if not entry.any():
                raise self.no_action(obs, ": its probabilities there are all 0")
            return np.asarray(entry)
        if not (0 <= entry < self.scene.actions.size and entry % 1 == 0):
            shown = self._entries[index] if self._is_by_label else entry.item()
            raise self.misstep(shown, obs, self.scene.allowed_by(mask))
        return int(entry)

    def read(self, time: int) -> Floats:
        entries = self._given[time * self.is_timed]
        entries = entries if self._is_by_state else entries[self.scene.observed]
        table = entries if entries.ndim == 2 else entries[:, None] == range(self.scene.actions.size)
        return np.asarray(table * self.scene.live[:, None], float)

    def _fitted(self, count: int) -> int:
        """Take up a scene that has this many states if there is one, and return its number."""
        scene = self.scene = self.scene.numbered(count)
        return count if count == scene.states.size else len(scene.observed)

    def _chances(self, table: Array) -> Floats:
        """Check and scale the rows that can be used."""
        used = np.ones(len(table), bool)
        if self.scene.model:
            live = self.scene.live
            used = (
                live if self._is_by_state else np.isin(range(len(table)), self.scene.observed[live])
            )
        return require_chances(np.where(used[:, None], table, 0.0), table.any(axis=1) & used)

    def _as_array(self, given: Any) -> Array:
        """Actions as their indices. Whole numbers are indices already, unless only labels fit."""
        self._is_by_label = False
        if self._own_indices or not isinstance(given, (list, tuple, np.ndarray)):
            return np.asarray(given)
        if isinstance(given, np.ndarray) and (given.ndim == 0 or given.dtype.kind == "b"):
            return given
        if (
            isinstance(given, np.ndarray)
            and given.ndim > 1
            and given.shape[1] == self.scene.actions.size
        ):
            return given
        found = [self.scene.find_action(entry) for entry in given]
        labelled = np.array([-1 if action is None else action for action in found])
        if not all(isinstance(entry, (int, np.integer)) for entry in given):
            self._is_by_label = any(action is not None for action in found)
            return labelled if self._is_by_label else np.asarray(given)
        indices = np.asarray(given)
        as_indices = bool(((indices >= -1) & (indices < self.scene.actions.size)).all())
        if as_indices and None not in found and not np.array_equal(labelled, indices):
            # Among indices, -1 stands for no action, in a state that needs none.
            negative = indices < 0
            model = (self.scene.informed() if negative.any() else self.scene).model
            if model and len(indices) not in (model.n_states, model.states.size):
                return indices  # Its length is the first thing wrong.
            if model and len(indices) == model.n_states and model.live[negative].any():
                as_indices = False
            elif not isinstance(given, np.ndarray) or (negative.any() and not model):
                raise ValueError(
                    "the numbers in this list could be the actions or their indices: give a dict "
                    "from states to actions"
                    + ", or a NumPy array of indices"
                    * (not negative.any())
                )
        self._is_by_label = not as_indices
        return indices if as_indices else labelled

    @cached_property
    def _own_indices(self) -> bool:
        """Whether every action is called by its index."""
        return not self.scene.names_actions and bool(self.scene.actions.own_indices)
