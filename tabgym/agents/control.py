"""The base of agents that learn action values, and the vocabulary that their rules use."""

import math
from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.base import ALL, Agent, AgentOptions, Space
from tabgym.agents.exploration import EpsilonGreedy, make_explorer
from tabgym.compiler import row_of
from tabgym.parts.policies import epsilon_greedy
from tabgym.schedules import Schedule
from tabgym.support.arrays import Bools, Floats, Ints
from tabgym.support.rng import below


class ControlOptions(AgentOptions, total=False):
    """The keywords of `Control`."""

    epsilon: float | Schedule | None
    temperature: float | Schedule | None
    ucb: float | Schedule | None


class Control(Agent):
    """An agent that learns `q` and acts on it. It also takes the keywords of `Agent`.

    Args:
        epsilon: Explore ε-greedily. This is the default, with ε = 0.1.
        temperature: Explore by softmax instead.
        ucb: Explore by upper confidence bounds instead, with this c.
    """

    per_state: ClassVar[tuple[str, ...]] = ("q",)
    # Whether it learns rightly from actions that someone else chose.
    off_policy: ClassVar[bool] = False

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        epsilon: float | Schedule | None = None,
        temperature: float | Schedule | None = None,
        ucb: float | Schedule | None = None,
        **options: Unpack[AgentOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.explorer = make_explorer(self.n_actions, epsilon, temperature, ucb)
        self.q = self.new_values(self.n_actions)

    @property
    def epsilon(self) -> float | Schedule | None:
        """The exploration rate. Setting it makes the agent ε-greedy."""
        return self.explorer.schedule.setting() if type(self.explorer) is EpsilonGreedy else None

    @epsilon.setter
    def epsilon(self, setting: float | Schedule) -> None:
        self.explorer = make_explorer(self.n_actions, setting)

    @property
    def v(self) -> Floats:
        """The value of the best legal action in each state."""
        return np.asarray(np.where(self.legal, self.q, -np.inf).max(axis=1))

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        return epsilon_greedy(self.q[rows], 0.0, legal)

    def behave(self, state: int) -> int:
        return self.explorer.draw(self, self.q, state)

    def exploit(self, state: int) -> int:
        return self.best_action(self.q, state, self.greedy_rng)

    def estimate(self, state: int, action: int) -> float:
        return float(self.q[state, action])

    # The vocabulary of rules.

    def step_size(self, state: int, action: int) -> float:
        """α for this pair."""
        return self.alpha_at(self.visits[state, action])

    def move_toward(self, state: int, action: int, target: float) -> None:
        """Q(S, A) ← Q(S, A) + α [target − Q(S, A)]."""
        self.move_in(self.q, state, action, target)

    def move_in(self, values: Floats, state: int, action: int, target: float) -> None:
        """`move_toward` for an agent with more than one table."""
        value = float(values[state, action])
        values[state, action] = value + self.step_size(state, action) * (target - value)

    def max_value(self, state: int) -> float:
        """max Q(S, ·) over the legal actions."""
        return self.largest(self.q, state)

    def expected_value(self, state: int) -> float:
        """Σ π(a | S) Q(S, a) under the policy that the agent behaves by."""
        chances, total = self.explorer.distribution(self, self.q, state), 0.0
        for action in range(self.n_actions):
            total += chances[action] * self.q[state, action]
        return total

    def next_value(self, next_state: int) -> float:
        """Draw A′, which `act` will then return, and give Q(S′, A′)."""
        self.next_action = self.behave(next_state)
        return float(self.q[next_state, self.next_action])

    def greedy_chance(self, state: int, action: int) -> float:
        """The probability that the greedy policy takes this action."""
        top = self.max_value(state)
        if self.q[state, action] != top or not self.legal[state, action]:
            return 0.0
        return 1.0 / self.count_ties(self.q, state, top)

    def largest(self, values: Floats, state: int) -> float:
        row, legal, all_legal = row_of(values, state), self.legal, self.all_legal
        top = row[0] if all_legal or legal[state, 0] else -math.inf
        for action in range(1, self.n_actions):
            value = row[action] if all_legal or legal[state, action] else -math.inf
            top = value if value > top else top
        return top

    def count_ties(self, values: Floats, state: int, top: float) -> int:
        row, ties = row_of(values, state), 0
        for action in range(self.n_actions):
            ties += 1 if row[action] == top and (self.all_legal or self.legal[state, action]) else 0
        return max(ties, 1)

    def count_legal(self, state: int) -> int:
        if self.all_legal:
            return self.n_actions
        count = 0
        for is_legal in row_of(self.legal, state):
            count += is_legal
        return count

    def best_action(self, values: Floats, state: int, rng: np.random.Generator) -> int:
        """A legal action of the highest value, drawn uniformly from those that tie."""
        row, legal, all_legal = row_of(values, state), self.legal, self.all_legal
        best, top, second = 0, row[0] if all_legal or legal[state, 0] else -math.inf, -math.inf
        # Conditional expressions compile without branches, which the processor would mispredict.
        for action in range(1, self.n_actions):
            value = row[action] if all_legal or legal[state, action] else -math.inf
            loser = value if value < top else top
            second = loser if loser > second else second
            best = action if value > top else best
            top = value if value > top else top
        if second == top > -math.inf:
            skip = below(rng, self.count_ties(values, state, top))
            while skip:
                best += 1
                skip -= 1 if row[best] == top and (all_legal or legal[state, best]) else 0
        return best

    def random_action(self, state: int, rng: np.random.Generator) -> int:
        """A legal action, drawn uniformly."""
        if self.all_legal:
            return below(rng, self.n_actions)
        skip, chosen = below(rng, self.count_legal(state)), 0
        for is_legal in row_of(self.legal, state):
            skip -= is_legal
            chosen += skip >= 0
        return min(chosen, self.n_actions - 1)
