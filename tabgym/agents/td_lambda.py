"""TD(λ) and true online TD(λ) (Sutton & Barto, §12.2 and §12.5)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.prediction import Prediction, PredictionOptions
from tabgym.agents.traces import Traces
from tabgym.support import checks


class TDLambda(Prediction):
    """V(s) ← V(s) + α δ z(s) for every s, where δ = R + γ V(S′) − V(S) and z decays by γλ.

    Args:
        lam: λ.
        trace: "accumulating", "replacing" or "true-online".
    """

    target_formula = "R + γ V(S′)"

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
        self.traces = Traces(self.n_states, trace)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        following = 0.0 if terminated else self.v[next_state]
        target, alpha = reward + self.gamma * following, self.step_size(state)
        self.traces.update(self.v, state, target, following, alpha, self.gamma * self.lam)

    def finish(self, last_state: int, terminated: bool) -> None:
        self.traces.clear()
