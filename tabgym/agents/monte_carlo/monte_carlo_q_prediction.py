from typing import Unpack

from tabgym.agents.bases.prediction import PredictionOptions
from tabgym.agents.bases.q_prediction import QPrediction
from tabgym.agents.parts.trajectory import Samples, Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.schedules import by_visits
from tabgym.support import checks
from tabgym.support.aliases import Space


class MonteCarloQPrediction(QPrediction):
    """Monte Carlo estimation of a fixed policy's action values `q` (Sutton & Barto, §5.2).

    After an episode, Q(S, A) ← Q(S, A) + α [G − Q(S, A)] for each of its steps. By default α = 1/N,
    which gives the sample average. An action that it never takes keeps its initial value.

    Args:
        first_visit: Whether to use only the first visit to a pair in each episode.
        exploring_starts: Whether to start each episode from a random state and action, so as to
            learn about the actions that the policy does not take.
        **options: The keywords of `Prediction`, such as `policy`.
    """

    saved_state = ("_episode", "_samples")
    default_alpha = by_visits(power=1)
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    first_visit = checked(checks.flag)
    exploring_starts = checked(checks.flag)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        first_visit: bool = True,
        exploring_starts: bool = False,
        **options: Unpack[PredictionOptions],
    ) -> None:
        self.first_visit = first_visit
        self.exploring_starts = exploring_starts
        super().__init__(observation_space, action_space, **options)
        self._episode = Trajectory()
        self._samples = Samples(self.n_states, self.n_actions)

    def pick_action(self, state: int) -> int:
        if self.exploring_starts and state != self.last_state:
            return self._masking.random_action(state, self.rng)
        return super().pick_action(state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._episode.append(state, action, reward)
        if self._episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode, samples = self._episode, self._samples
        episode.discount(self.gamma, 0.0 if terminated else self.expected_value(last_state))
        samples.begin_episode()
        for t in range(episode.length):
            state, action = episode.states[t], episode.actions[t]
            if samples.admit(state, action, self.first_visit):
                self._move_pair(state, action, episode.returns[t], samples.counts[state, action])
        episode.clear()
