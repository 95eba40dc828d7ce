"""TD(λ) and true online TD(λ) (Sutton & Barto, §12.2 and §12.5)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.prediction import Prediction, PredictionOptions
from tabgym.agents.protocol import Formula
from tabgym.parts.traces import KINDS, Traces
from tabgym.support import checks


class TDLambda(Prediction):
    """V ← V + α δ z, where δ = R + γ V(S′) − V(S) and z decays by γλ.

    Args:
        lam: λ.
        trace: "accumulating", "replacing" or "true-online".
    """

    saved_settings = ("lam", "trace")
    saved_state = ("z",)
    update_formula = Formula("R + γ V(S′)", step="α z")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        lam: float = 0.8,
        trace: str = "accumulating",
        **options: Unpack[PredictionOptions],
    ) -> None:
        self.lam = checks.number("lam", lam, 0, 1)
        super().__init__(observation_space, action_space, **options)
        self.z = Traces(self.v, trace, self._notes)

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
        following = 0.0 if terminated else self.v[next_state]
        delta = reward + self.gamma * following - self.v[state]
        self.z.visit(state, alpha=self.step_size(state))
        self.z.add_to(self.v, delta)
        self.z.decay(self.gamma * self.lam)
        self.z.old_value = following

    def finish(self, last_state: int, terminated: bool) -> None:
        self.z.clear()
