"""Sarsa(λ) (Sutton & Barto, §12.7)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.traces import Traces
from tabgym.support import checks


class SarsaLambda(Control):
    """Q ← Q + α δ z, where δ = R + γ Q(S′, A′) − Q(S, A) and z decays by γλ.

    Args:
        lam: λ.
        trace: "accumulating", "replacing" or "true-online".
    """

    target_formula = "R + γ Q(S′, A′)"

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
        self.traces = Traces(self.q.size, trace)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        following = 0.0 if terminated else self.next_value(next_state)
        target, alpha = reward + self.gamma * following, self.step_size(state, action)
        q, pair = self.q.flat, state * self.n_actions + action
        self.traces.update(q, pair, target, following, alpha, self.gamma * self.lam)

    def finish(self, last_state: int, terminated: bool) -> None:
        self.traces.clear()
