from typing import Unpack

from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class NStepSarsa(Control):
    """n-step Sarsa (Sutton & Barto, §7.2).

    Q(Sₜ, Aₜ) ← Q(Sₜ, Aₜ) + α [Rₜ₊₁ + … + γⁿ⁻¹ Rₜ₊ₙ + γⁿ Q(Sₜ₊ₙ, Aₜ₊ₙ) − Q(Sₜ, Aₜ)].

    Args:
        n: The number of rewards in a target.
        **options: The keywords of `Control`.
    """

    saved_state = ("_recent", "_tail")
    update_formula = Formula("R₁ + … + γⁿ Q(Sₙ, Aₙ)", waiting=AWAITING_RETURN)

    n = checked(checks.integer, 1)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        n: int = 4,
        **options: Unpack[ControlOptions],
    ) -> None:
        self.n = n
        super().__init__(observation_space, action_space, **options)
        self._recent = Trajectory()
        self._tail = 0.0  # The value of what follows the newest step.

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        recent = self._recent
        recent.append(state, action, reward)
        self._tail = 0.0 if terminated else self.next_value(next_state)
        while recent.length >= self.n and not terminated:
            recent.discount(self.gamma, self._tail)
            self.move_toward(recent.states[0], recent.actions[0], recent.returns[0])
            recent.drop_oldest()

    def finish(self, last_state: int, terminated: bool) -> None:
        recent = self._recent
        recent.discount(self.gamma, self._tail)
        for t in range(recent.length):
            self.move_toward(recent.states[t], recent.actions[t], recent.returns[t])
        recent.clear()
