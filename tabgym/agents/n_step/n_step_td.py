from typing import Unpack

from tabgym.agents.bases.prediction import Prediction, PredictionOptions
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class NStepTD(Prediction):
    """n-step TD prediction (Sutton & Barto, §7.1).

    V(Sₜ) ← V(Sₜ) + α [Rₜ₊₁ + … + γⁿ⁻¹ Rₜ₊ₙ + γⁿ V(Sₜ₊ₙ) − V(Sₜ)].

    Args:
        n: The number of rewards in a target.
        **options: The keywords of `Prediction`, such as `policy`.
    """

    saved_state = ("_recent",)
    update_formula = Formula("R₁ + … + γⁿ V(Sₙ)", waiting=AWAITING_RETURN)

    n = checked(checks.integer, 1)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        n: int = 4,
        **options: Unpack[PredictionOptions],
    ) -> None:
        self.n = n
        super().__init__(observation_space, action_space, **options)
        self._recent = Trajectory()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        recent = self._recent
        recent.append(state, action, reward)
        while recent.length >= self.n and not terminated:
            recent.discount(self.gamma, self.v[next_state])
            self.move_toward(recent.states[0], recent.returns[0])
            recent.drop_oldest()

    def finish(self, last_state: int, terminated: bool) -> None:
        recent = self._recent
        recent.discount(self.gamma, 0.0 if terminated else self.v[last_state])
        for t in range(recent.length):
            self.move_toward(recent.states[t], recent.returns[t])
        recent.clear()
