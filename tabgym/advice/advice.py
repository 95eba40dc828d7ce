"""What `recommend` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabgym.advice.choosing import ENOUGH_ROWS
from tabgym.mdp.saving import describe_labels, rebuild_labels
from tabgym.policies.decisions import Decisions
from tabgym.support import notebook_html
from tabgym.support.aliases import DataFrame, Floats, Ints
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive
from tabgym.support.frames import frame_of, with_parts
from tabgym.support.text import plain_number

FIGURES = ("value", "interval", "logged_value", "gamma", "assumptions")
TABLES = ("policy", "v", "counts")
LABELS = ("state_labels", "action_labels")


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Decisions):
    """A policy drawn from a log, and the evidence for it.

    Attributes:
        value: The policy's estimated discounted return, from where the logged episodes start.
        interval: The ends of a 95% interval for its true value.
        logged_value: The same estimate for the policy that made the log.
        gamma: The discount.
        policy: An action index for each state, or -1 where the log has no rows.
        v: Each state's value in the estimated model, or NaN. These tend to be too high,
            since the actions that were lucky in the log get chosen. `value` corrects for that.
        counts: The number of rows of each state and action, (S, A).
        state_labels: What the log calls each state, by index.
        action_labels: What the log calls each action, by index.
        assumptions: A line for each thing that was assumed in reading the log.
    """

    value: float
    interval: tuple[float, float]
    logged_value: float
    gamma: float
    policy: Ints
    v: Floats
    counts: Ints
    state_labels: Sequence[Any]
    action_labels: Sequence[Any]
    assumptions: str = ""

    def act(self, obs: Any) -> Any:
        """Return the advised action, as the log labels it.

        Args:
            obs: A state, as the log labels it. One in which nothing was logged raises ValueError.
        """
        state = self.find_state(obs)
        if state is None or self.policy[state] < 0:
            example = self.state_labels[int(np.argmax(self.policy >= 0))]
            raise ValueError(
                f"the log has no action in state {obs!r}, so nothing is known there: keep to your "
                f"current practice. Its states are labelled like {example!r}"
            )
        return super().act(obs)

    def to_frame(self) -> DataFrame:
        """Return a pandas table with the advised `action` and the `value` of each `state`.

        `count` is the number of rows behind that action, and `visits` the number for the state.
        `usual_action` is the one that was logged most. `basis` says how the advice stands to it:
        "as usual", "change", "little data" or "no data".
        """
        return with_parts(self._rows(slice(None)))

    def _rows(self, states: slice) -> DataFrame:
        policy, counts = self.policy[states], self.counts[states]
        count = self._rows_behind()[states]
        usual = np.where(policy < 0, -1, counts.argmax(axis=1))
        usual = np.where(count == counts.max(axis=1), policy, usual)
        cases = [policy < 0, count < ENOUGH_ROWS, usual == policy]
        return frame_of(
            state=list(self.state_labels[states]),
            action=self._named(policy),
            value=self.v[states],
            count=count,
            visits=counts.sum(axis=1),
            usual_action=self._named(usual),
            basis=np.select(cases, ["no data", "little data", "as usual"], "change").tolist(),
        )

    @property
    def notes(self) -> list[str]:
        """What a reader should know before relying on the advice."""
        is_known, notes = self.policy >= 0, self.assumptions.splitlines()
        total = f"of {len(is_known):,} states"
        if self.interval[0] <= self.logged_value:
            notes.append("the interval does not rule out that the logged policy is as good")
        if thin := (is_known & (self._rows_behind() < ENOUGH_ROWS)).sum():
            notes.append(f"in {thin:,} {total} the advice rests on fewer than {ENOUGH_ROWS} rows")
        if unknown := (~is_known).sum():
            notes.append(f"in {unknown:,} {total} no action was logged, so there is no advice")
        return notes

    def headline(self) -> str:
        """Return the values, and any notes."""
        low, high = map(plain_number, self.interval)
        lines = [
            f"Advised policy: {plain_number(self.value)} (95% interval {low} to {high})",
            f"Logged policy:  {plain_number(self.logged_value)}",
            f"Estimated from {self.counts.sum():,} rows, with gamma = {self.gamma}.",
        ]
        return "\n".join([*lines, *(f"Note: {note}." for note in self.notes)])

    def save(self, path: FilePath) -> None:
        """Write the advice to one file, for `tabgym.load`.

        Args:
            path: The file to write, which is replaced if it exists.
        """
        content = {name: getattr(self, name) for name in FIGURES}
        content |= {name: describe_labels(getattr(self, name)) for name in LABELS}
        write_archive(path, "advice", content, {name: getattr(self, name) for name in TABLES})

    @classmethod
    def load(cls, path: FilePath) -> "Advice":
        """Return the advice that `save` wrote."""
        content, arrays = read_archive(path, "advice")
        with refusing_damage(path):
            content |= {name: rebuild_labels(content[name]) for name in LABELS}
            return cls(**content | arrays | {"interval": tuple(content["interval"])})

    def __repr__(self) -> str:
        low, high = map(plain_number, self.interval)
        return f"<Advice: value={plain_number(self.value)} ({low} to {high})>"

    def _html_table(self) -> str:
        return notebook_html.table(
            self._rows(slice(notebook_html.SHOWN_ROWS)), len(self.policy), "state"
        )

    def _rows_behind(self) -> Ints:
        """The number of rows in which each state's advised action was taken."""
        return self.counts[np.arange(len(self.policy)), self.policy]
