from typing import Any, Unpack

from numpy.typing import ArrayLike

from tabgym.agents.bases.behavior import WithBehavior
from tabgym.agents.bases.prediction import PredictionOptions
from tabgym.agents.linear.linear_prediction import LinearPrediction
from tabgym.agents.reports.learner import Formula
from tabgym.schedules import by_visits
from tabgym.support.aliases import Space


class LinearTD(LinearPrediction, WithBehavior):
    """Linear semi-gradient TD(0), on-policy or off-policy (Sutton & Barto, §9.3, §9.4 and §11.1).

    w ← w + α ρ [R + γ w·x(S′) − w·x(S)] x(S). With one-hot features this is `TD0`.

    A schedule by visits counts the steps on which each feature was non-zero. The default one is
    divided by the largest x·x, so that no step overshoots.

    Args:
        features: A `TileCoding`, a `StateAggregation`, or a matrix, dense or SciPy sparse, with a
            row x(s) for each state. The default is one-hot, or a `TileCoding` if the space is
            continuous.
        behavior: A policy b to act by in place of π, in the same form. It must take every action
            that π does. Each step is then weighted by ρ = π/b, and the default step size is divided
            by the largest ρ. The weights may still diverge, as on Baird's example.
        **options: The keywords of `Prediction`, except for `max_states`. `initial_value` sets the
            weights.
    """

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
        self._use_behavior(behavior)
        if (b := self.behavior) is not None and options.get("alpha") is None:
            largest_ratio = max(1.0, (self.target_policy[b > 0] / b[b > 0]).max())
            self.alpha = by_visits(1 / (self._x.largest_square * largest_ratio))

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        target = reward if terminated else reward + self.gamma * self.estimate(next_state, 0)
        self.move_toward(state, target, self.ratio(state, action))
