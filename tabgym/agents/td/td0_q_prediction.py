"""TD(0) for action values (Sutton & Barto, §6.4 and §6.6)."""

from typing import Unpack

from numpy.typing import ArrayLike

from tabgym.agents.base import Space
from tabgym.agents.prediction import PredictionOptions
from tabgym.agents.protocol import Formula
from tabgym.agents.q_prediction import QPrediction
from tabgym.support.arrays import Floats


class TD0QPrediction(QPrediction):
    """Q(S, A) ← Q(S, A) + α [R + γ Σ π(a | S′) Q(S′, a) − Q(S, A)], for a fixed policy π.

    Args:
        behavior: Act by this policy instead, to learn about actions that π does not take.
    """

    saved_state = ("_behavior",)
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
        self._behavior = None if behavior is None else self.covering(behavior)

    @property
    def behavior(self) -> Floats | None:
        """The policy that it acts by, if that is not the one whose values it learns."""
        return self._behavior

    def pick_action(self, state: int) -> int:
        policy = self.target_policy if self._behavior is None else self._behavior
        return self.masking.sampled_action(policy, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.expected_value(next_state)
        self.move_pair(state, action, target, self.visits[state, action])
