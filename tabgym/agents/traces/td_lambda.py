from typing import Unpack

from tabgym.agents.bases.prediction import Prediction, PredictionOptions
from tabgym.agents.parts.traces import Traces
from tabgym.agents.reports.learner import Formula
from tabgym.agents.traces.traced import Traced
from tabgym.support.aliases import Space


class TDLambda(Traced, Prediction):
    """TD(λ) and true online TD(λ), with eligibility traces z (Sutton & Barto, §12.2 and §12.5).

    V ← V + α δ z, where δ = R + γ V(S′) − V(S) and z decays by γλ.

    Args:
        lam: λ, from 0 to 1. At 0 this is the one-step method.
        trace: The kind of trace: "accumulating", "replacing" or "true-online".
        **options: The keywords of `Prediction`, such as `policy`.
    """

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
        self.lam = lam
        super().__init__(observation_space, action_space, **options)
        self._z = Traces(self.v, self._update_log)
        self.trace = trace

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        following = 0.0 if terminated else self.v[next_state]
        delta = reward + self.gamma * following - self.v[state]
        self._z.visit(state, alpha=self.step_size(state))
        self._z.add_to(self.v, delta)
        self._z.decay(self.gamma * self.lam)
        self._z.old_value = following

    def finish(self, last_state: int, terminated: bool) -> None:
        self._z.clear()
