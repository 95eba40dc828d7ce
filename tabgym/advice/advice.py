"""What `recommend` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tabgym.advice.choosing import ENOUGH_ROWS
from tabgym.mdp.saving import describe_labels, rebuild_labels
from tabgym.parts.decisions import Decisions
from tabgym.support.arrays import Floats, Ints
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive
from tabgym.support.tables import frame_of, plain_number

if TYPE_CHECKING:
    import pandas as pd

FIGURES = ("value", "interval", "logged_value", "gamma")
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
        v: Each state's value in the estimated model, or NaN. Unlike `value`, it includes luck.
        counts: The number of rows of each state and action, (S, A).
        state_labels, action_labels: What the log calls each state and action, by index.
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

    def act(self, obs: Any) -> Any:
        """Return the advised action. A state in which nothing was logged raises ValueError."""
        state = self.find_state(obs)
        if state is None or self.policy[state] < 0:
            raise ValueError(
                f"the log has no action in state {obs!r}, so nothing is known there: keep to your "
                f"current practice. Its states are labelled like {self.state_labels[0]!r}"
            )
        return super().act(obs)

    def to_frame(self) -> "pd.DataFrame":
        """Return each state's advice, the `count` of rows behind it, and its `basis` in words."""
        usual = np.where(self.policy < 0, -1, self.counts.argmax(axis=1))
        count = self._count()
        usual = np.where(count == self.counts.max(axis=1), self.policy, usual)
        cases = [self.policy < 0, count < ENOUGH_ROWS, usual == self.policy]
        return frame_of(
            state=list(self.state_labels),
            action=self._named(self.policy),
            value=self.v,
            count=count,
            visits=self.counts.sum(axis=1),
            usual_action=self._named(usual),
            basis=np.select(cases, ["no data", "little data", "as usual"], "change").tolist(),
        )

    @property
    def notes(self) -> list[str]:
        """What a reader should know before relying on the advice."""
        is_known, notes = self.policy >= 0, []
        total = f"of {len(is_known):,} states"
        if self.interval[0] <= self.logged_value:
            notes.append("the interval does not rule out that the logged policy is as good")
        if thin := (is_known & (self._count() < ENOUGH_ROWS)).sum():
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
        """Write the advice to one file, for `tabgym.load`."""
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

    def _count(self) -> Ints:
        return self.counts[np.arange(len(self.policy)), self.policy]

    def _named(self, actions: Ints) -> list[Any]:
        return [None if action < 0 else self.action_labels[action] for action in actions.tolist()]
