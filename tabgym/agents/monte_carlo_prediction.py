"""Monte Carlo prediction, on-policy and off-policy (Sutton & Barto, §5.1, §5.5 and §5.6)."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.base import Space
from tabgym.agents.episodic import Episodic
from tabgym.agents.prediction import Prediction, PredictionOptions
from tabgym.agents.trajectory import Samples, Trajectory
from tabgym.schedules import by_visits
from tabgym.support import checks


class MonteCarloPrediction(Episodic, Prediction):
    """V(S) ← V(S) + α [G − V(S)]. By default α = 1/N, which gives the sample average.

    Args:
        first_visit: Use only the first visit to a state in each episode.
        behavior: Act by this policy instead, and correct each return by ρ = Π π/b.
        sampling: "ordinary" averages ρ G. "weighted" averages G with weights ρ.
    """

    per_state = ("behavior", "mean_ratio")
    default_alpha = by_visits(power=1)
    target_formula = "G"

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
        super().__init__(observation_space, action_space, **options)
        weighted = checks.choice("sampling", sampling, ("weighted", "ordinary")) == "weighted"
        self.weighted = weighted and behavior is not None
        self.behavior = (
            self.target_policy if behavior is None else self.policy_table("behavior", behavior)
        )
        if (uncovered := (self.target_policy > 0) & (self.behavior == 0)).any():
            state, action = np.argwhere(uncovered)[0]
            raise ValueError(f"behavior never takes action {action} in state {state}; policy does")
        self.episode = Trajectory()
        self.samples = Samples(self.n_states, checks.flag("first_visit", first_visit))
        self.mean_ratio = np.zeros(self.n_states)
        self.share = 1.0

    def behave(self, state: int) -> int:
        return self.sample(self.behavior, state, self.rng)

    def annotate(self, state: int, action: int) -> None:
        pi = self.target_policy[state, action] / self.legal_mass(self.target_policy, state)
        b = self.behavior[state, action] / self.legal_mass(self.behavior, state)
        self.episode.weights[self.episode.length] = pi / b if pi != b else 1.0

    def finish(self, last_state: int, terminated: bool) -> None:
        episode = self.episode
        episode.discount(self.gamma, 0.0 if terminated else self.v[last_state])
        for t in range(episode.length - 2, -1, -1):
            episode.weights[t] *= episode.weights[t + 1]
        self.samples.begin_episode()
        for t in range(episode.length):
            state, g, rho = episode.states[t], episode.returns[t], episode.weights[t]
            if not self.samples.accept(state):
                continue
            if not self.weighted:
                self.move_toward(state, rho * g)
                continue
            # With α = 1/N this makes the step ρ / Σρ; any other α averages both sums alike.
            alpha = self.alpha_at(self.samples.counts[state])
            self.mean_ratio[state] += alpha * (rho - self.mean_ratio[state])
            if alpha * rho > 0:
                self.share = rho / self.mean_ratio[state]
                self.move_toward(state, g)
        episode.clear()

    def step_size(self, state: int) -> float:
        return self.share * self.alpha_at(self.samples.counts[state])
