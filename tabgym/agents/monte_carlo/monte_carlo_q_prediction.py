"""Monte Carlo estimation of action values (Sutton & Barto, §5.2)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.prediction import PredictionOptions
from tabgym.agents.protocol import AWAITING_RETURN, Formula
from tabgym.agents.q_prediction import QPrediction
from tabgym.parts.trajectory import Samples, Trajectory
from tabgym.schedules import by_visits
from tabgym.support import checks


class MonteCarloQPrediction(QPrediction):
    """Q(S, A) ← Q(S, A) + α [G − Q(S, A)]. By default α = 1/N, which gives the sample average.

    Args:
        first_visit: Use only the first visit to a pair in each episode.
        exploring_starts: Start each episode from a random state and action, to learn about
            actions that the policy does not take.
    """

    saved_settings = ("first_visit", "exploring_starts")
    saved_state = ("episode", "samples")
    default_alpha = by_visits(power=1)
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        first_visit: bool = True,
        exploring_starts: bool = False,
        **options: Unpack[PredictionOptions],
    ) -> None:
        self.first_visit = checks.flag("first_visit", first_visit)
        self.exploring_starts = checks.flag("exploring_starts", exploring_starts)
        super().__init__(observation_space, action_space, **options)
        self.episode = Trajectory()
        self.samples = Samples(self.n_states, self.n_actions)

    def pick_action(self, state: int) -> int:
        if self.exploring_starts and state != self.last_state:
            return self.masking.random_action(state, self.rng)
        return super().pick_action(state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.episode.append(state, action, reward)
        if self.episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode, samples = self.episode, self.samples
        episode.discount(self.gamma, 0.0 if terminated else self.expected_value(last_state))
        samples.begin_episode()
        for t in range(episode.length):
            state, action = episode.states[t], episode.actions[t]
            if not self.first_visit or samples.is_first_visit(state, action):
                samples.add(state, action)
                self.move_pair(state, action, episode.returns[t], samples.counts[state, action])
        episode.clear()
