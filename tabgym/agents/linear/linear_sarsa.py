"""Linear semi-gradient Sarsa(λ) (Sutton & Barto, §10.1 and §12.7)."""

from tabgym.agents.linear.linear_control import LinearControl
from tabgym.agents.protocol import Formula


class LinearSarsa(LinearControl):
    """w ← w + α δ z, where δ = R + γ w·x(S′, A′) − w·x(S, A) and z decays by γλ.

    It takes the `features`, `lam` and `trace` of `LinearControl`.
    """

    update_formula = Formula("R + γ w·x(S′, A′)", step="α z")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        following = 0.0 if terminated else self.next_value(next_state)
        self.move_toward(state, action, reward + self.gamma * following)
