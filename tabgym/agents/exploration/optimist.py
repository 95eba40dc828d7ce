"""The base of agents that explore by acting greedily on hopeful values."""

from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.base import ALL, Agent, AgentOptions, Space
from tabgym.agents.protocol import Learned
from tabgym.parts.outlook import Outlook, TimedValues
from tabgym.parts.policies import epsilon_greedy
from tabgym.support import checks
from tabgym.support.arrays import Bools, Floats, Ints


class OptimistOptions(AgentOptions, total=False):
    """The keywords of `Optimist`."""

    max_reward: float


class Optimist(Agent):
    """Behaves by the values in `hoped`. Its greedy policy comes from `believed`, with no bonus.

    A subclass sets `outlook` first. An episode that outlasts the horizon counts as several.

    Args:
        max_reward: The most that it hopes a step can pay. The papers take rewards to be in [0, 1].
            Here the range starts as [0, max_reward], and widens to hold every reward seen.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("max_reward",)
    saved_state: ClassVar[tuple[str, ...]] = ("hoped", "believed", "low", "high")
    off_policy = True
    outlook: Outlook

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        max_reward: float = 1.0,
        **options: Unpack[AgentOptions],
    ) -> None:
        self._max_reward = checks.positive("max_reward", max_reward)
        super().__init__(observation_space, action_space, **options)
        self.low, self.high = 0.0, self._max_reward
        self.hoped = TimedValues(self.n_states, self.n_actions, self.outlook.times)
        self.believed = TimedValues(self.n_states, self.n_actions, self.outlook.times)

    @property
    def gamma(self) -> float | None:  # type: ignore[override]
        """The discount, unless it seeks the average reward."""
        return None if self.outlook.is_average else self.outlook.discount

    @property
    def horizon(self) -> int | None:
        """The number of steps that it plans for, if there is a limit."""
        return self.outlook.times if self.outlook.is_timed else None

    @property
    def policy_horizon(self) -> int | None:
        return self.horizon

    @property
    def max_reward(self) -> float:
        """The most that it first hoped a step could pay."""
        return self._max_reward

    @property
    def q(self) -> Floats:
        """The action values without bonuses. With a horizon, they are those of the first step."""
        return self.believed.q[:, :, 0]

    @property
    def v(self) -> Floats:
        """The value of the best legal action in each state."""
        return np.asarray(np.where(self.legal, self.q, -np.inf).max(axis=1))

    def pick_action(self, state: int) -> int:
        taken = self.steps - self._episode_began if state == self.last_state else 0
        return self.hoped.best_action(self.masking, state, taken % self.outlook.times, self.rng)

    def pick_greedy_action(self, state: int) -> int:
        return self.pick_greedy_action_at(state, 0)

    def pick_greedy_action_at(self, state: int, time: int) -> int:
        time %= self.outlook.times
        return self.believed.best_action(self.masking, state, time, self.greedy_rng)

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        return self.greedy_probabilities_at(legal, rows, 0)

    def greedy_probabilities_at(self, legal: Bools, rows: Ints | slice, time: int) -> Floats:
        return epsilon_greedy(self.believed.q[rows, :, time], 0.0, legal)

    def estimate(self, state: int, action: int) -> float:
        return float(self.hoped.q[state, action, 0])

    def learned_values(self) -> Learned:
        return super().learned_values()._replace(v=self.v, q=np.where(self.legal, self.q, np.nan))

    # The vocabulary of rules.

    def time_of_step(self) -> int:
        """The time step that `learn` has been given, which is always 0 without a horizon."""
        return (self.steps - 1 - self._episode_began) % self.outlook.times

    def widen_range(self, reward: float) -> None:
        """Make [low, high] hold this reward."""
        self.low, self.high = min(self.low, reward), max(self.high, reward)

    def ceiling(self, time: int) -> float:
        """The most that any value can be."""
        return self.outlook.total(self.high, time)

    def value_range(self, time: int) -> float:
        """How far apart two values can be: H, for rewards in [0, 1]."""
        return self.outlook.total(self.high - self.low, time)
