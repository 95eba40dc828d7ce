"""Linear semi-gradient TD(0), on-policy and off-policy (Sutton & Barto, §9.3, §9.4 and §11.1)."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from tabgym.agents.base import Space
from tabgym.agents.linear.linear_prediction import LinearPrediction
from tabgym.agents.prediction import PredictionOptions
from tabgym.agents.protocol import Formula
from tabgym.schedules import by_visits
from tabgym.support.arrays import Floats


class LinearTD(LinearPrediction):
    """w ← w + α ρ [R + γ w·x(S′) − w·x(S)] x(S).

    Args:
        features: See `LinearPrediction`. With the default, one-hot features, this is TD0.
        behavior: Act by this policy instead, and weigh each step by ρ = π/b. The default step size
            is then divided by the largest ρ. The weights may still diverge, as on Baird's example.
    """

    saved_settings = ("behavior",)
    update_formula = Formula("R + γ w·x(S′)")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        features: Any = None,
        behavior: ArrayLike | None = None,
        **options: Unpack[PredictionOptions],
    ) -> None:
        super().__init__(observation_space, action_space, features=features, **options)
        self._behavior = None
        if behavior is not None:
            b = self._behavior = self.covering(behavior)
            if options.get("alpha") is None:
                largest_ratio = max(1.0, (self.target_policy[b > 0] / b[b > 0]).max())
                self.alpha = by_visits(1 / (self.x.largest_square * largest_ratio))

    @property
    def behavior(self) -> Floats | None:
        """The policy that it acts by, if that is not the one whose values it learns."""
        return self._behavior

    def pick_action(self, state: int) -> int:
        policy = self.target_policy if self._behavior is None else self._behavior
        return self.masking.sampled_action(policy, state, self.rng)

    def ratio(self, state: int, action: int) -> float:
        """π(A | S) / b(A | S)."""
        if self._behavior is None:
            return 1.0
        pi = self.target_policy[state, action] / self.masking.legal_mass(self.target_policy, state)
        b = self._behavior[state, action] / self.masking.legal_mass(self._behavior, state)
        return float(pi / b) if pi > 0 else 0.0

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.estimate(next_state, 0)
        self.move_toward(state, target, self.ratio(state, action))
