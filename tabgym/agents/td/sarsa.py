"""Sarsa (Sutton & Barto, §6.4)."""

from tabgym.agents.control import Control
from tabgym.agents.protocol import Formula


class Sarsa(Control):
    """On-policy TD control: Q(S, A) ← Q(S, A) + α [R + γ Q(S′, A′) − Q(S, A)]."""

    update_formula = Formula("R + γ Q(S′, A′)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.next_value(next_state)
        self.move_toward(state, action, target)
