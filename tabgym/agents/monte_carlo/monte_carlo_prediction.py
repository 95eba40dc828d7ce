from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.bases.behavior import WithBehavior
from tabgym.agents.bases.prediction import PredictionOptions
from tabgym.agents.parts.trajectory import Samples, Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.schedules import by_visits
from tabgym.support import checks
from tabgym.support.aliases import Space


class MonteCarloPrediction(WithBehavior):
    """Monte Carlo prediction, on-policy or off-policy (Sutton & Barto, §5.1, §5.5 and §5.6).

    After an episode, V(S) ← V(S) + α [G − V(S)] for each of its steps. By default α = 1/N, which
    gives the sample average.

    Args:
        first_visit: Whether to use only the first visit to a state in each episode.
        behavior: A policy b to act by in place of π, in the same form. It must take every action
            that π does. Each return is then corrected by ρ = Π π/b.
        sampling: How ρ is used. "ordinary" averages ρ G, and "weighted" averages G with weights ρ.
        **options: The keywords of `Prediction`, such as `policy`.
    """

    saved_state = ("_episode", "_samples", "_mean_ratio", "_share")
    per_state = ("_mean_ratio",)
    default_alpha = by_visits(power=1)
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    first_visit = checked(checks.flag)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        first_visit: bool = True,
        behavior: ArrayLike | None = None,
        sampling: str = "weighted",
        **options: Unpack[PredictionOptions],
    ) -> None:
        self.first_visit = first_visit
        self._sampling = checks.choice("sampling", sampling, ("weighted", "ordinary"))
        super().__init__(observation_space, action_space, **options)
        self._use_behavior(behavior)
        self._episode = Trajectory()
        self._samples = Samples(self.n_states)
        # Weighted sampling scales each step by `share`, which is ρ over the state's mean ρ.
        self._mean_ratio, self._share = np.zeros(self.n_states), 1.0

    @property
    def sampling(self) -> str:
        """The kind of importance sampling."""
        return self._sampling

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._episode.append(state, action, reward, self.ratio(state, action))
        if self._episode.is_overlong() and not terminated:
            self.finish(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        episode = self._episode
        episode.discount(self.gamma, 0.0 if terminated else self.v[last_state])
        for t in range(episode.length - 2, -1, -1):
            episode.weights[t] *= episode.weights[t + 1]
        self._samples.begin_episode()
        for t in range(episode.length):
            state, g, rho = episode.states[t], episode.returns[t], episode.weights[t]
            if not self._samples.admit(state, 0, self.first_visit):
                continue
            if self._behavior is None or self._sampling == "ordinary":
                self.move_toward(state, rho * g)
                continue
            # With α = 1/N this makes the step ρ / Σρ; any other α averages both sums alike.
            alpha = self.alpha_at(self._samples.counts[state, 0])
            self._mean_ratio[state] += alpha * (rho - self._mean_ratio[state])
            if alpha * rho > 0:
                self._share = rho / self._mean_ratio[state]
                self.move_toward(state, g)
        episode.clear()

    def step_size(self, state: int) -> float:
        return self._share * self.alpha_at(self._samples.counts[state, 0])
