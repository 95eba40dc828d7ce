"""Off-policy n-step Q(σ) (Sutton & Barto, §7.6)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.protocol import AWAITING_RETURN, Formula
from tabgym.parts.trajectory import Trajectory
from tabgym.support import checks


class NStepQSigma(Control):
    """Between tree backup (σ = 0) and importance sampling (σ = 1), for the greedy policy π.

    Gₜ = Rₜ₊₁ + γ [σ ρ + (1 − σ) π(Aₜ₊₁ | Sₜ₊₁)] [Gₜ₊₁ − Q(Sₜ₊₁, Aₜ₊₁)] + γ max Q(Sₜ₊₁, ·).

    In ρ = π / b, b is the chance that the agent gave the action, so it cannot learn from someone
    else's actions. π is as it stands at the update, where the book stores the whole ratio.

    Args:
        n: The number of rewards in a target.
        sigma: The degree of sampling, from 0 to 1.
    """

    saved_settings = ("n", "sigma")
    saved_state = ("recent",)
    update_formula = Formula("Q(σ)'s G", waiting=AWAITING_RETURN)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        n: int = 4,
        sigma: float = 0.5,
        **options: Unpack[ControlOptions],
    ) -> None:
        self.n, self.sigma = checks.integer("n", n, 1), checks.number("sigma", sigma, 0, 1)
        super().__init__(observation_space, action_space, **options)
        self.recent = Trajectory()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        b = self.explorer.distribution(self, self.q, state)[action]
        # Upper confidence bounds have counted this visit by now, and may favour another action.
        self.recent.append(state, action, reward, b if b > 0 else 1.0)
        if self.recent.length >= self.n and not terminated:
            self.update_oldest(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        while self.recent.length:
            self.update_oldest(last_state, terminated)

    def update_oldest(self, last_state: int, terminated: bool) -> None:
        """Work the return back from the newest step to the oldest, and update that one's pair."""
        recent = self.recent
        following = 0.0 if terminated else self.max_value(last_state)
        for t in range(recent.length - 1, 0, -1):
            state, action = recent.states[t], recent.actions[t]
            g = recent.rewards[t] + self.gamma * following
            pi = self.greedy_chance(state, action)
            share = self.sigma * pi / recent.weights[t] + (1 - self.sigma) * pi
            following = share * (g - self.q[state, action]) + self.max_value(state)
        g = recent.rewards[0] + self.gamma * following
        self.move_toward(recent.states[0], recent.actions[0], g)
        recent.drop_oldest()
