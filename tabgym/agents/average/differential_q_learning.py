"""Differential Q-learning (Wan, Naik & Sutton, 2021)."""

from typing import Unpack

from tabgym.agents.average.differential import AWAITING_RESTART, Differential, DifferentialOptions
from tabgym.agents.base import Space
from tabgym.agents.protocol import Formula
from tabgym.support import checks


class DifferentialQLearning(Differential):
    """δ = R − R̄ + max Q(S′, ·) − Q(S, A); then Q(S, A) ← Q(S, A) + α δ and R̄ ← R̄ + η α δ.

    R̄ tends to the best policy's average reward, however the agent explores.

    Args:
        eta: The step size of R̄ as a multiple of α. The paper allows any positive number.
    """

    saved_settings = ("eta",)
    off_policy = True
    update_formula = Formula("R − R̄ + max Q(S′, ·)", waiting=AWAITING_RESTART)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        eta: float = 0.1,
        **options: Unpack[DifferentialOptions],
    ) -> None:
        self.eta = checks.positive("eta", eta)
        super().__init__(observation_space, action_space, **options)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.ending_state >= 0:
            self.back_up_ending(self.max_value(state))
        if terminated:
            self.hold_ending(state, action, reward)
        else:
            self.back_up(state, action, reward, self.max_value(next_state))

    def average_step_size(self, state: int, action: int) -> float:
        return self.eta * self.step_size(state, action)
