from tabgym.agents.bases.control import Control
from tabgym.agents.reports.learner import Formula


class ExpectedSarsa(Control):
    """Expected Sarsa, which averages over the next action (Sutton & Barto, §6.6).

    Q(S, A) ← Q(S, A) + α [R + γ Σ π(a | S′) Q(S′, a) − Q(S, A)].

    π is the policy that the agent explores by. It takes the keywords of `Control`, and no others.
    """

    off_policy = True
    update_formula = Formula("R + γ Σ π(a|S′) Q(S′, a)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.expected_value(next_state)
        self.move_toward(state, action, target)
