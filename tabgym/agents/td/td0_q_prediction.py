from typing import Unpack

from numpy.typing import ArrayLike

from tabgym.agents.bases.behavior import WithBehavior
from tabgym.agents.bases.prediction import PredictionOptions
from tabgym.agents.bases.q_prediction import QPrediction
from tabgym.agents.reports.learner import Formula
from tabgym.support.aliases import Space


class TD0QPrediction(QPrediction, WithBehavior):
    """TD(0) for the action values `q` of a fixed policy π (Sutton & Barto, §6.4 and §6.6).

    Q(S, A) ← Q(S, A) + α [R + γ Σ π(a | S′) Q(S′, a) − Q(S, A)].

    An action that it never takes keeps its initial value.

    Args:
        behavior: A policy b to act by in place of π, in the same form. It must take every action
            that π does. Use it to learn about the actions that π does not take.
        **options: The keywords of `Prediction`, such as `policy`.
    """

    update_formula = Formula("R + γ Σ π(a | S′) Q(S′, a)")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        behavior: ArrayLike | None = None,
        **options: Unpack[PredictionOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self._use_behavior(behavior)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.expected_value(next_state)
        self._move_pair(state, action, target, self.visits[state, action])
