"""Sarsa(λ) (Sutton & Barto, §12.7)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.protocol import Formula
from tabgym.parts.traces import KINDS, Traces
from tabgym.support import checks


class SarsaLambda(Control):
    """Q ← Q + α δ z, where δ = R + γ Q(S′, A′) − Q(S, A) and z decays by γλ.

    Args:
        lam: λ.
        trace: "accumulating", "replacing" or "true-online".
    """

    saved_settings = ("lam", "trace")
    saved_state = ("z",)
    update_formula = Formula("R + γ Q(S′, A′)", step="α z")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        lam: float = 0.8,
        trace: str = "replacing",
        **options: Unpack[ControlOptions],
    ) -> None:
        self.lam = checks.number("lam", lam, 0, 1)
        super().__init__(observation_space, action_space, **options)
        self.z = Traces(self.q, trace, self._notes)

    @property
    def trace(self) -> str:
        """The kind of trace, which may be changed at any time."""
        return KINDS[self.z.kind]

    @trace.setter
    def trace(self, kind: str) -> None:
        self.z.set_kind(kind)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        following = 0.0 if terminated else self.next_value(next_state)
        delta = reward + self.gamma * following - self.q[state, action]
        self.z.visit(state, action, alpha=self.step_size(state, action))
        self.z.add_to(self.q, delta)
        self.z.decay(self.gamma * self.lam)
        self.z.old_value = following

    def finish(self, last_state: int, terminated: bool) -> None:
        self.z.clear()
