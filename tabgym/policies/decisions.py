"""What solutions and advice share: an action for each state, to follow, print or export."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tabgym.spaces.listed import hashable, spelled_by
from tabgym.support import checks, notebook_html
from tabgym.support.aliases import Array, DataFrame, Ints
from tabgym.support.files import FilePath
from tabgym.support.frames import write_csv
from tabgym.support.text import format_table

MOST_PRINTED_ROWS = 25


def require_timeless(choices: Array, obs: Any) -> None:
    """Refuse to choose for `obs` if `choices`, which has a row for each time step, varies."""
    if (choices != choices[0]).any():
        raise ValueError(
            f"the action for {obs!r} depends on the time: pass time=, the steps taken so far"
        )


class Tabulated(ABC):
    """Gives `to_csv` and a display, printed or in a notebook, to a class that has `to_frame`."""

    @abstractmethod
    def to_frame(self) -> DataFrame:
        """Return a table with a row for each state, by label."""

    def to_csv(self, path: FilePath) -> None:
        """Write `to_frame`. Text that a spreadsheet would run as a formula gets a leading quote."""
        write_csv(self.to_frame(), path)

    def headline(self) -> str:
        """Return the lines that are printed above the table."""
        return repr(self)

    def __str__(self) -> str:
        return f"{self.headline()}\n\n{format_table(self.to_frame(), MOST_PRINTED_ROWS)}"

    def _repr_html_(self) -> str:
        headline = notebook_html.lines(*self.headline().splitlines())
        return notebook_html.card(type(self).__name__, headline, self._html_table())

    def _html_table(self) -> str:
        """A class that may have very many states builds only the rows that are shown."""
        return notebook_html.table(self.to_frame())


class Decisions(Tabulated):
    """Gives `act` as well, to a class that has these attributes.

    Attributes:
        policy: An action index for each state, or -1 where there is none.
        state_labels: What the user calls each state, by index.
        action_labels: What the user calls each action, by index.
        gamma: The discount, or None for the average reward.
    """

    gamma: float | None
    policy: Ints
    state_labels: Sequence[Any]
    action_labels: Sequence[Any]

    def act(self, obs: Any) -> Any:
        """Return the label of the action to take in the state with this label."""
        state = self.find_state(obs)
        if state is None:
            raise self.unknown(obs)
        if self.policy[state] < 0:
            raise ValueError(f"there is no action to take in state {obs!r}")
        return self.action_labels[self.policy[state]]

    @property
    def horizon(self) -> int | None:
        """The number of time steps, if `policy` has a row for each."""
        return len(self.policy) if np.ndim(self.policy) == 2 else None

    def states_meant(self, obs: Any) -> Ints:
        """Return the index of every state that a label may stand for: none if it is unknown."""
        state = self.find_state(obs)
        return np.array([] if state is None else [state], np.int64)

    def choice_in(self, states: Ints, obs: Any, time: int | None) -> int:
        """Return the index of the one action for `obs`, which stands for these states; or -1."""
        choices = np.atleast_2d(self.policy)[:, states]
        if self.horizon and time is not None:
            choices = choices[checks.integer("time", time, 0, self.horizon - 1), None]
        require_timeless(choices, obs)
        found = set(choices[0].tolist()) - {-1}
        if len(found) > 1:
            found = self._best_in_all(states, time or 0)
            if not found:
                raise ValueError(
                    f"the action for {obs!r} depends on state that the observation hides: "
                    "add that state to the observation, or train an agent"
                )
        return min(found, default=-1)

    def _best_in_all(self, states: Ints, time: int) -> set[int]:
        """The actions that are as good as the policy's in all these states, which look alike."""
        return set()

    def find_state(self, label: Any) -> int | None:
        """Return the index of the state with this label, if there is one."""
        return self._state_numbers.get(hashable(label))

    def unknown(self, label: Any) -> ValueError:
        """Return the error for a label that no state has."""
        count = len(self.state_labels)
        some = ", ".join(repr(self.state_labels[state]) for state in range(min(count, 5)))
        return ValueError(
            f"{label!r} is not one of the {count:,} known states: {some}{', ...' * (count > 5)}"
        )

    def _named(self, actions: Ints) -> list[Any]:
        return [None if action < 0 else self.action_labels[action] for action in actions.tolist()]

    @cached_property
    def _state_numbers(self) -> dict[Any, int]:
        numbers = {hashable(label): state for state, label in enumerate(self.state_labels)}
        # A file holds a tuple, an array or a dict as text, and either form finds the state.
        texts = (label for label in numbers if isinstance(label, str))
        return {hashable(spelled_by(text)): numbers[text] for text in texts} | numbers
