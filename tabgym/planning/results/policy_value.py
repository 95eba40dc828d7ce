"""What evaluating a policy returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.caveats import Caveats, caveats_of
from tabgym.mdp.labels import Labels
from tabgym.policies.decisions import MOST_PRINTED_ROWS, Tabulated
from tabgym.support import notebook_html
from tabgym.support.aliases import DataFrame, Floats, Ints
from tabgym.support.frames import frame_of, with_parts
from tabgym.support.text import format_table, plain_number


@dataclass(frozen=True, eq=False, repr=False)
class PolicyValue(Caveats, Tabulated):
    """The values of a policy, with the `Caveats` of their model.

    Attributes:
        v: The value of each state. At γ = 1, a state that never stops gaining or losing is ±inf,
            and one whose total has no limit is NaN.
        q: The value of each action; -inf where it is not legal.
        start_value: The mean of `v` over the start distribution.
        gain: For the average reward, the long-run reward a step from the start distribution. `v` is
            then the bias. For other criteria it is None.
        gains: For the average reward, the gain from each state.
        mdp: The model.
        gamma: The discount, or None for the average reward.
    """

    v: Floats
    q: Floats
    start_value: float
    gain: float | None = field(default=None, kw_only=True)
    gains: Floats | None = field(default=None, kw_only=True)
    mdp: MDP = field(kw_only=True)
    gamma: float | None = field(kw_only=True)

    def to_frame(self) -> DataFrame:
        """Return a row for each state, by label, with its value."""
        return with_parts(self.rows(self._listed_states()))

    def rows(self, states: Ints) -> DataFrame:
        """Return the rows of these states, at the first time step if there is a horizon."""
        figures = {"value": self.v[states]}
        if self.gains is not None:
            figures["gain"] = self.gains[states]
        if self.mdp.has_hidden_state:
            return frame_of(state=states, observation=self._labels.of_states(states), **figures)
        return frame_of(state=self._labels.of_states(states), **figures)

    def headline(self) -> str:
        """Return the value from the start, and any caveats."""
        name, figure = "start value", plain_number(self.start_value)
        notes = [f"Note: {note}." for note in self.notes]
        if self.gain is not None:
            name, figure = "gain", f"{plain_number(self.gain, 7)} a step"
            notes.insert(0, "The values are the bias. Every ending restarts the episode.")
        name = f"Estimated {name}" if self.is_estimate else name.capitalize()
        return "\n".join([f"{name} {figure}{self._provenance()}", *notes])

    def __str__(self) -> str:
        states = np.flatnonzero(self.mdp.live)
        table = format_table(self.rows(states[:MOST_PRINTED_ROWS]))
        left_out = len(states) - MOST_PRINTED_ROWS
        rest = f"\n... and {left_out:,} more states" if left_out > 0 else ""
        return f"{self.headline()}\n\n{table}{rest}"

    def __repr__(self) -> str:
        name = "start_value" if self.gain is None else "gain"
        parts = [f"{name}={plain_number(getattr(self, name))}", *self.notes]
        return f"<{type(self).__name__}: {'; '.join(parts)}>"

    def _html_table(self) -> str:
        states = np.flatnonzero(self.mdp.live)
        return notebook_html.table(
            self.rows(states[: notebook_html.SHOWN_ROWS]), len(states), "state"
        )

    def _provenance(self) -> str:
        return ""

    def _listed_states(self) -> Ints:
        """A derived model knows nothing of the states that its environment never acts in."""
        return np.flatnonzero(self.mdp.live | (not self.mdp.is_derived))

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.mdp)


@dataclass(frozen=True, eq=False, repr=False)
class PolicyGain(PolicyValue):
    """The average reward of a policy.

    Attributes:
        error_bound: A proven bound on the error of any gain, rounding included.
    """

    error_bound: float


def value_fields(mdp: MDP, gamma: float | None, v: Floats, q: Floats) -> dict[str, Any]:
    """The keywords of a `PolicyValue`: the values, and which problem they answer."""
    problem = {"mdp": mdp, "gamma": gamma, **caveats_of(mdp)}
    return {"v": v, "q": q, "start_value": start_value(mdp, v), **problem}


def start_value(mdp: MDP, v: Floats) -> float:
    """The mean of `v` over the start distribution."""
    starts = mdp.start > 0
    with np.errstate(invalid="ignore"):
        return float((mdp.start[starts] * v[starts]).sum())
