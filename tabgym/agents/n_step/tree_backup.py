from typing import Unpack

from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class TreeBackup(Control):
    """n-step tree backup, which is off-policy without importance sampling (Sutton & Barto, §7.5).

    Q(Sₜ, Aₜ) moves toward n steps of this return, in which π is the greedy policy:

    Gₜ = Rₜ₊₁ + γ [Σ π(a | Sₜ₊₁) Q(Sₜ₊₁, a) over the actions not taken + π(Aₜ₊₁ | Sₜ₊₁) Gₜ₊₁].

    Args:
        n: The number of rewards in a target.
        **options: The keywords of `Control`.
    """

    saved_state = ("_recent",)
    off_policy = True
    update_formula = Formula("tree-backup G", waiting=AWAITING_RETURN)

    n = checked(checks.integer, 1)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        n: int = 4,
        **options: Unpack[ControlOptions],
    ) -> None:
        self.n = n
        super().__init__(observation_space, action_space, **options)
        self._recent = Trajectory()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._recent.append(state, action, reward)
        while self._recent.length >= self.n and not terminated:
            self.update_oldest(next_state, False)

    def finish(self, last_state: int, terminated: bool) -> None:
        while self._recent.length:
            self.update_oldest(last_state, terminated)

    def update_oldest(self, last_state: int, terminated: bool) -> None:
        """Back the tree up from the newest step to the oldest, and update that one's pair."""
        recent = self._recent
        following = 0.0 if terminated else self.max_value(last_state)
        for t in range(recent.length - 1, 0, -1):
            g = recent.rewards[t] + self.gamma * following
            taken = self.greedy_chance(recent.states[t], recent.actions[t])
            following = (1 - taken) * self.max_value(recent.states[t]) + taken * g
        g = recent.rewards[0] + self.gamma * following
        self.move_toward(recent.states[0], recent.actions[0], g)
        recent.drop_oldest()
