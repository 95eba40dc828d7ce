"""A new TD rule: one-step Q(σ), between Q-learning at σ = 0 and Sarsa at σ = 1.

tabgym train tabgym/CliffWalking-v0 --agent agents/q_sigma.py:QSigma -p sigma=0.25
"""

from typing import Any

from gymnasium import Space

from tabgym.agents import Control


class QSigma(Control):
    """Q(S, A) ← Q(S, A) + α [R + γ (σ Q(S′, A′) + (1 − σ) max Q(S′, ·)) − Q(S, A)]."""

    def __init__(
        self, observation_space: Space, action_space: Space, sigma: float = 0.5, **options: Any
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.sigma = float(sigma)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward
        if not terminated:
            sampled, best = self.next_value(next_state), self.max_value(next_state)
            target += self.gamma * (self.sigma * sampled + (1 - self.sigma) * best)
        self.move_toward(state, action, target)
