from typing import Unpack

from tabgym.agents.gradient.policy_gradient import GradientOptions, PolicyGradient
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.agents.reports.learner import AWAITING_RETURN, Formula
from tabgym.agents.settings import checked
from tabgym.support import checks
from tabgym.support.aliases import Space


class Reinforce(PolicyGradient):
    """REINFORCE, with or without a baseline (Sutton & Barto, §13.3 and §13.4).

    After an episode, θ ← θ + α [G − V(S)] ∇ ln π(A | S) for each of its steps, and V(S) moves
    toward G. After a time-out, the return goes on with V.

    The policy π is a softmax over the preferences θ, which are `theta`. It stays random, so
    `act(greedy=True)` and `grade` follow its probabilities.

    With `value_alpha=by_visits(power=1)` it is the gradient bandit of §2.8. As there, a first
    return that replaces V(S) is its own baseline.

    Args:
        baseline: Whether to subtract V(S) from the return.
        **options: The keywords of `ActorCritic`. Here the default `alpha` is 0.02 over the size of
            a state's recent errors.
    """

    saved_state = ("_episode",)
    _relative_alpha = 0.02
    update_formula = Formula("G", "value_alpha", waiting=AWAITING_RETURN)

    baseline = checked(checks.flag)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        baseline: bool = True,
        **options: Unpack[GradientOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.baseline = baseline
        self._episode = Trajectory()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._episode.append(state, action, reward)
        if self._episode.is_overlong() and not terminated:
            self._learn_from_returns(self.v[next_state])

    def finish(self, last_state: int, terminated: bool) -> None:
        self._learn_from_returns(0.0 if terminated else self.v[last_state])
        self._discount = 1.0

    def _learn_from_returns(self, tail: float) -> None:
        episode = self._episode
        episode.discount(self.gamma, tail)
        for t in range(episode.length):
            state, action, g = episode.states[t], episode.actions[t], episode.returns[t]
            is_first = self._updates[state] == 0 and self._value_step(1) == 1
            delta = (0.0 if is_first else g - self.v[state]) if self.baseline else g
            self.move_toward(state, g)
            self._reinforce(state, action, delta)
        episode.clear()
