from tabgym.agents.bases.prediction import Prediction
from tabgym.agents.reports.learner import Formula


class TD0(Prediction):
    """TD(0), which is one-step TD prediction (Sutton & Barto, §6.1).

    V(S) ← V(S) + α [R + γ V(S′) − V(S)].

    It takes the keywords of `Prediction`, such as `policy`, and no others.
    """

    update_formula = Formula("R + γ V(S′)")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.v[next_state]
        self.move_toward(state, target)
