from typing import Unpack

from tabgym.agents.average.differential import AWAITING_RESTART, Differential, DifferentialOptions
from tabgym.agents.reports.learner import Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


def _rate_or_none(name: str, rate: float | None) -> float | None:
    return None if rate is None else checks.number(name, rate, 0, 1)


class DifferentialSarsa(Differential):
    """Differential Sarsa, which seeks the best average reward (Sutton & Barto, §10.3).

    δ = R − R̄ + Q(S′, A′) − Q(S, A), and then Q(S, A) ← Q(S, A) + α δ and R̄ ← R̄ + β δ. An ending
    leads to the first state of the next episode.

    Args:
        beta: β, the step size of R̄. The book's is a constant. The default is α / 10, so that R̄
            settles as the values do.
        **options: The keywords of `Control`, except for `gamma`.

    Attributes:
        average_reward: R̄, its estimate of the long-run reward a step.
    """

    update_formula = Formula("R − R̄ + Q(S′, A′)", waiting=AWAITING_RESTART)

    beta = checked(_rate_or_none)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        beta: float | None = None,
        **options: Unpack[DifferentialOptions],
    ) -> None:
        self.beta = beta
        super().__init__(observation_space, action_space, **options)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self._ending_state >= 0:
            self._back_up_ending(self.q[state, action])
        if terminated:
            self._hold_ending(state, action, reward)
        else:
            self._learn_toward(state, action, reward, self.next_value(next_state))

    def _average_step_size(self, state: int, action: int) -> float:
        if self.beta is None:
            return self.step_size(state, action) / 10
        return self.beta
