"""REINFORCE, with or without a baseline (Sutton & Barto, §13.3 and §13.4)."""

from typing import Unpack

from tabgym.agents.base import Space
from tabgym.agents.gradient.policy_gradient import GradientOptions, PolicyGradient
from tabgym.agents.protocol import AWAITING_RETURN, Formula
from tabgym.parts.trajectory import Trajectory
from tabgym.support import checks


class Reinforce(PolicyGradient):
    """θ ← θ + α [G − V(S)] ∇ ln π(A | S) for each step, once the episode is over.

    With `value_alpha=by_visits(power=1)` it is the gradient bandit of §2.8. As there, a first
    return that replaces V(S) is its own baseline. A time-out's return goes on with V.

    Args:
        baseline: Whether to subtract V(S). `PolicyGradient` has the other keywords.
    """

    saved_settings = ("baseline",)
    saved_state = ("episode",)
    relative_alpha = 0.02
    update_formula = Formula("G", waiting=AWAITING_RETURN)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        baseline: bool = True,
        **options: Unpack[GradientOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.baseline = checks.flag("baseline", baseline)
        self.episode = Trajectory()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.episode.append(state, action, reward)
        if self.episode.is_overlong() and not terminated:
            self._learn_from_returns(self.v[next_state])

    def finish(self, last_state: int, terminated: bool) -> None:
        self._learn_from_returns(0.0 if terminated else self.v[last_state])
        self.discount = 1.0

    def _learn_from_returns(self, tail: float) -> None:
        episode = self.episode
        episode.discount(self.gamma, tail)
        for t in range(episode.length):
            state, action, g = episode.states[t], episode.actions[t], episode.returns[t]
            is_first = self.updates[state] == 0 and self.value_step(1) == 1
            delta = (0.0 if is_first else g - self.v[state]) if self.baseline else g
            self.move_toward(state, g)
            self.reinforce(state, action, delta)
        episode.clear()
