from typing import Unpack

from tabgym.agents.bases.prediction import Prediction, PredictionOptions
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class LambdaReturn(Prediction):
    """The offline λ-return algorithm (Sutton & Barto, §12.1).

    After an episode, each V(Sₜ) moves toward Gₜ = Rₜ₊₁ + γ [(1 − λ) V(Sₜ₊₁) + λ Gₜ₊₁].

    Args:
        lam: λ, from 0 for the one-step return to 1 for the whole return.
        **options: The keywords of `Prediction`, such as `policy`.
    """

    saved_state = ("_episode",)
    update_formula = Formula("λ-return", waiting=AWAITING_RETURN)

    lam = checked(checks.number, 0, 1)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        lam: float = 0.8,
        **options: Unpack[PredictionOptions],
    ) -> None:
        self.lam = lam
        super().__init__(observation_space, action_space, **options)
        self._episode = Trajectory()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._episode.append(state, action, reward)
        if self._episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode = self._episode
        following = 0.0 if terminated else self.v[last_state]
        for t in range(episode.length - 1, -1, -1):
            g = episode.returns[t] = episode.rewards[t] + self.gamma * following
            following = (1 - self.lam) * self.v[episode.states[t]] + self.lam * g
        for t in range(episode.length):
            self.move_toward(episode.states[t], episode.returns[t])
        episode.clear()
