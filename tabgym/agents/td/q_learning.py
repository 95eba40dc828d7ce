from tabgym.agents.bases.control import Control
from tabgym.agents.reports.learner import Formula


class QLearning(Control):
    """Q-learning, which is off-policy TD control (Sutton & Barto, §6.5).

    Q(S, A) ← Q(S, A) + α [R + γ max Q(S′, ·) − Q(S, A)].

    It takes the keywords of `Control`, and no others.
    """

    off_policy = True
    update_formula = Formula("R + γ max Q(S′, ·)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        self.move_toward(state, action, target)
