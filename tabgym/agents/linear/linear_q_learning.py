from tabgym.agents.linear.linear_control import LinearControl
from tabgym.agents.reports.learner import Formula


class LinearQLearning(LinearControl):
    """Linear semi-gradient Q-learning, with Watkins's traces (Sutton & Barto, §12.10 and §16.5).

    w ← w + α δ z, where δ = R + γ max w·x(S′, ·) − w·x(S, A) and z decays by γλ. An action that is
    not greedy cuts z to 0.

    It takes the keywords of `LinearSarsa`: `features`, `lam`, `trace` and those of `Control`. It is
    not offered for learning from someone else's actions, as its weights can then diverge (§11.3).
    """

    update_formula = Formula("R + γ max w·x(S′, ·)", step="α z")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.estimate(state, action) < self.max_value(state):
            self._z.clear()
        best = 0.0 if terminated else self.max_value(next_state)
        self.move_toward(state, action, reward + self.gamma * best)
