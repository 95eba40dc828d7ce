from typing import Unpack

from tabgym.agents.average.differential import AWAITING_RESTART, Differential, DifferentialOptions
from tabgym.agents.reports.learner import Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class DifferentialQLearning(Differential):
    """Differential Q-learning, which seeks the best average reward (Wan, Naik & Sutton, 2021).

    δ = R − R̄ + max Q(S′, ·) − Q(S, A), and then Q(S, A) ← Q(S, A) + α δ and R̄ ← R̄ + η α δ. R̄
    tends to the best policy's average reward, however the agent explores. An ending leads to the
    first state of the next episode.

    Args:
        eta: η, the step size of R̄ as a multiple of α. The paper allows any positive number.
        **options: The keywords of `Control`, except for `gamma`.

    Attributes:
        average_reward: R̄, its estimate of the long-run reward a step.
    """

    off_policy = True
    update_formula = Formula("R − R̄ + max Q(S′, ·)", waiting=AWAITING_RESTART)

    eta = checked(checks.positive)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        eta: float = 0.1,
        **options: Unpack[DifferentialOptions],
    ) -> None:
        self.eta = eta
        super().__init__(observation_space, action_space, **options)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self._ending_state >= 0:
            self._back_up_ending(self.max_value(state))
        if terminated:
            self._hold_ending(state, action, reward)
        else:
            self._learn_toward(state, action, reward, self.max_value(next_state))

    def _average_step_size(self, state: int, action: int) -> float:
        return self.eta * self.step_size(state, action)
