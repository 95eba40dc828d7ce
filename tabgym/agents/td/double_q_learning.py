from typing import Unpack

from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.reports.learner import Formula
from tabgym.support.aliases import Floats, Space


class DoubleQLearning(Control):
    """Double Q-learning, which avoids maximization bias (Sutton & Barto, §6.7).

    Q₁(S, A) ← Q₁(S, A) + α [R + γ Q₂(S′, argmax Q₁(S′, ·)) − Q₁(S, A)].

    On each step a coin decides which of the tables `q1` and `q2` is Q₁. The agent acts on `q`,
    which is their mean. It takes the keywords of `Control`, and no others.
    """

    saved_state = per_state = ("q1", "q2")
    off_policy = True
    update_formula = Formula("R + γ Q₂(S′, argmax Q₁(S′, ·))")

    def __init__(
        self, observation_space: Space, action_space: Space, **options: Unpack[ControlOptions]
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.q1, self.q2 = self.new_values(self.n_actions), self.new_values(self.n_actions)

    def action_value_tables(self) -> list[Floats]:
        return [self.q, self.q1, self.q2]

    def start_from_q(self) -> None:
        self.q1, self.q2 = self.q.copy(), self.q.copy()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        heads = self.rng.random() < 0.5
        learner, judge = (self.q1, self.q2) if heads else (self.q2, self.q1)
        target = reward
        if not terminated:
            best = self.best_action(learner, next_state, self.rng)
            target += self.gamma * judge[next_state, best]
        self.move_in(learner, state, action, target)
        self.q[state, action] = (self.q1[state, action] + self.q2[state, action]) / 2
