from typing import Unpack

from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.parts.trajectory import Samples, Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.schedules import by_visits
from tabgym.support import checks
from tabgym.support.aliases import Space


class MonteCarloControl(Control):
    """On-policy Monte Carlo control (Sutton & Barto, §5.3 and §5.4).

    After an episode, Q(S, A) ← Q(S, A) + α [G − Q(S, A)] for each of its steps. By default α = 1/N,
    which gives the sample average.

    Args:
        first_visit: Whether to use only the first visit to a pair in each episode.
        exploring_starts: Whether to begin each episode with a random action, and by default be
            greedy after it. `train` then asks tabgym's worlds for a random first state too. It
            cannot be changed later, as the default ε depends on it.
        **options: The keywords of `Control`.
    """

    saved_state = ("_episode", "_samples")
    default_alpha = by_visits(power=1)
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    first_visit = checked(checks.flag)
    exploring_starts = checked(checks.flag, may_change=False)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        first_visit: bool = True,
        exploring_starts: bool = False,
        **options: Unpack[ControlOptions],
    ) -> None:
        self.first_visit = first_visit
        self.exploring_starts = exploring_starts
        if exploring_starts and not options.keys() & {"epsilon", "temperature", "ucb"}:
            options["epsilon"] = 0.0
        super().__init__(observation_space, action_space, **options)
        self._episode = Trajectory()
        self._samples = Samples(self.n_states, self.n_actions)

    def pick_action(self, state: int) -> int:
        if self.exploring_starts and state != self.last_state:
            return self.random_action(state, self.rng)
        return super().pick_action(state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._episode.append(state, action, reward)
        if self._episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode = self._episode
        episode.discount(self.gamma, 0.0 if terminated else self.value_left(last_state))
        self._samples.begin_episode()
        for t in range(episode.length):
            state, action = episode.states[t], episode.actions[t]
            if self._samples.admit(state, action, self.first_visit):
                self.move_toward(state, action, episode.returns[t])
        episode.clear()

    def value_left(self, state: int) -> float:
        """The return still to come after a time-out. It is sampled if the chances are unknown."""
        if self._knows_chances:
            return self.expected_value(state)
        return float(self.q[state, self.pick_action(state)])

    def step_size(self, state: int, action: int) -> float:
        return self.alpha_at(self._samples.counts[state, action])
