from tabgym.agents.bases.control import Control
from tabgym.agents.reports.learner import Formula


class Sarsa(Control):
    """Sarsa, which is on-policy TD control (Sutton & Barto, §6.4).

    Q(S, A) ← Q(S, A) + α [R + γ Q(S′, A′) − Q(S, A)].

    A′ is drawn before the update, and `act` then returns it. It takes the keywords of `Control`,
    and no others.
    """

    update_formula = Formula("R + γ Q(S′, A′)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.next_value(next_state)
        self.move_toward(state, action, target)
