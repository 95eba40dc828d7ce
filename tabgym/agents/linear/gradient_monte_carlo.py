from typing import Any, Unpack

from tabgym.agents.bases.prediction import PredictionOptions
from tabgym.agents.linear.linear_prediction import LinearPrediction
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.schedules import by_visits
from tabgym.support.aliases import Space


class GradientMonteCarlo(LinearPrediction):
    """Gradient Monte Carlo with linear features (Sutton & Barto, §9.3).

    After an episode, w ← w + α [G − w·x(S)] x(S) for each of its steps in turn.

    If the features only sort states into groups, α is 1/N by default, which gives the average.
    Otherwise the default is `LinearTD`'s.

    Args:
        features: The features x(s), in any form that `LinearTD` takes.
        **options: The keywords of `Prediction`, except for `max_states`. `initial_value` sets the
            weights.
    """

    saved_state = ("_episode",)
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        features: Any = None,
        **options: Unpack[PredictionOptions],
    ) -> None:
        super().__init__(observation_space, action_space, features=features, **options)
        self._episode = Trajectory()
        if options.get("alpha") is None and self._x.are_groups():
            self.alpha = by_visits(power=1)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._episode.append(self._x.lasting_row(state, self._episode.length), action, reward)
        if self._episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode = self._episode
        episode.discount(self.gamma, 0.0 if terminated else self.estimate(last_state, 0))
        for t in range(episode.length):
            self.move_toward(episode.states[t], episode.returns[t])
        episode.clear()
