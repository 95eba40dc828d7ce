"""The base of agents that learn the state values of a given policy."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.base import ALL, Agent, AgentOptions, Space
from tabgym.parts.policies import normalised, probability_table
from tabgym.spaces import GrowingIndex
from tabgym.support.arrays import Bools, Floats, Ints


class PredictionOptions(AgentOptions, total=False):
    """The keywords of `Prediction`."""

    policy: ArrayLike | None


class Prediction(Agent):
    """An agent that follows a fixed policy and learns `v`. It also takes the keywords of `Agent`.

    Args:
        policy: An action index for each state, or an (S, A) table of probabilities. By default
            all actions are equally likely. Under a mask, the legal actions keep their proportions.
    """

    per_state = ("v", "target_policy")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        policy: ArrayLike | None = None,
        **options: Unpack[AgentOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.target_policy = self.policy_table("policy", policy)
        self.v = self.new_values()

    def policy_table(self, name: str, policy: ArrayLike | None) -> Floats:
        if policy is None:
            return normalised(self.legal)
        if isinstance(self.states, GrowingIndex):
            raise ValueError(f"a growing table has no fixed state indices to give a {name} by")
        table = np.array(policy)
        if table.ndim == 1:
            table = np.where(table == -1, 0, table)  # A solver's mark for "no action here".
        return probability_table(table, self.legal, name)

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        return normalised(self.target_policy[rows] * legal)

    def behave(self, state: int) -> int:
        return self.sample(self.target_policy, state, self.rng)

    def exploit(self, state: int) -> int:
        return self.sample(self.target_policy, state, self.greedy_rng)

    def estimate(self, state: int, action: int) -> float:
        return float(self.v[state])

    def step_size(self, state: int) -> float:
        """α for this state."""
        return self.alpha_at(self.state_visits(state))

    def move_toward(self, state: int, target: float) -> None:
        """V(S) ← V(S) + α [target − V(S)]."""
        self.v[state] += self.step_size(state) * (target - self.v[state])

    def legal_mass(self, policy: Floats, state: int) -> float:
        total = 0.0
        for action in range(self.n_actions):
            total += policy[state, action] * (self.all_legal or self.legal[state, action])
        if total == 0:
            raise ValueError("the policy takes only actions that the environment's mask forbids")
        return total

    def sample(self, policy: Floats, state: int, rng: np.random.Generator) -> int:
        left, chosen = self.legal_mass(policy, state) * rng.random(), 0
        for action in range(self.n_actions):
            # With * and & it compiles without branches, which the processor would mispredict.
            chance = policy[state, action] * (self.all_legal or self.legal[state, action])
            chosen = action if (left >= 0) & (chance > 0) else chosen
            left -= chance
        return chosen
