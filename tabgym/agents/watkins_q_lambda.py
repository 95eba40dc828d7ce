"""Watkins's Q(λ) (Sutton & Barto, §12.10)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.traces import Traces
from tabgym.support import checks


class WatkinsQLambda(Control):
    """Q ← Q + α δ z, where δ = R + γ max Q(S′, ·) − Q(S, A). A non-greedy action cuts z to 0.

    Args:
        lam: λ.
        trace: "accumulating" or "replacing".
    """

    off_policy = True
    target_formula = "R + γ max Q(S′, ·)"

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
        checks.choice("trace", trace, ("accumulating", "replacing"))
        super().__init__(observation_space, action_space, **options)
        self.traces = Traces(self.q.size, trace)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.q[state, action] < self.max_value(state):
            self.traces.clear()
        following = 0.0 if terminated else self.max_value(next_state)
        target, alpha = reward + self.gamma * following, self.step_size(state, action)
        q, pair = self.q.flat, state * self.n_actions + action
        self.traces.update(q, pair, target, following, alpha, self.gamma * self.lam)

    def finish(self, last_state: int, terminated: bool) -> None:
        self.traces.clear()
