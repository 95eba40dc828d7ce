"""The base of agents that learn the state values of a given policy."""

from typing import ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tabgym.agents.bases.agent import ALL
from tabgym.agents.bases.value_learner import ValueLearner, ValueOptions
from tabgym.agents.reports.learner import Learned
from tabgym.policies.tables import normalised, probability_table
from tabgym.spaces import GrowingIndex, RecentIndex
from tabgym.support.aliases import Bools, Floats, Ints, Space


class PredictionOptions(ValueOptions, total=False):
    """The keywords of `Prediction`."""

    policy: ArrayLike | None


class Prediction(ValueLearner):
    """An agent that follows a fixed policy and learns `v`. A rule of your own writes `learn`.

    Args:
        policy: The policy π: an action index for each state, or an (S, A) table of probabilities.
            By default all actions are equally likely. Under a mask, the legal actions keep their
            proportions.
        **options: `alpha`, `gamma`, `initial_value`, `seed` and `max_states`, as for `Control`.
    """

    saved_state: ClassVar[tuple[str, ...]] = ("_v", "target_policy")
    per_state: ClassVar[tuple[str, ...]] = ("v", "target_policy")
    evaluates_policy = True
    # This is false where `v` is worked out from another table, which `initial_value` then sets.
    _learns_v: ClassVar[bool] = True

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        policy: ArrayLike | None = None,
        **options: Unpack[ValueOptions],
    ) -> None:
        super().__init__(observation_space, action_space, **options)
        self.target_policy = self._policy_table("policy", policy)
        self._v = self.new_values() if self._learns_v else np.zeros(self.n_states)

    @property
    def v(self) -> Floats:
        """The state values. Assign a table for a warm start."""
        return self._v

    @v.setter
    def v(self, table: Floats) -> None:
        if table is not self._v:  # `self.v -= x` assigns the same table back.
            self._v = self._own_copy(table)

    def _policy_table(self, name: str, policy: ArrayLike | None) -> Floats:
        """Return the argument called `name` as a checked table of probabilities."""
        if policy is None:
            return normalised(np.ones_like(self.legal))
        if isinstance(self._state_index, GrowingIndex):
            raise ValueError(f"a growing table has no fixed state indices to give a {name} by")
        if isinstance(self._state_index, RecentIndex):
            raise ValueError(
                f"a continuous space has no state indices to give a {name} by: choose the actions "
                "in a loop of your own, and pass each step to agent.update"
            )
        table = np.array(policy)
        if table.ndim == 1:
            table = np.where(table == -1, 0, table)  # A solver's mark for "no action here".
        return probability_table(table, self.legal.shape, name)

    def pick_action(self, state: int) -> int:
        return self._masking.sampled_action(self.target_policy, state, self.rng)

    def pick_greedy_action(self, state: int) -> int:
        return self._masking.sampled_action(self.target_policy, state, self.greedy_rng)

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        return normalised(self.target_policy[rows] * legal)

    def estimate(self, state: int, action: int) -> float:
        return float(self._v[state])

    def learned_values(self) -> Learned:
        return super().learned_values()._replace(v=self.v)

    # The vocabulary of rules.

    def step_size(self, state: int) -> float:
        """Return α for this state."""
        return self.alpha_at(self.state_visits(state))

    def move_toward(self, state: int, target: float) -> None:
        """V(S) ← V(S) + α [target − V(S)]."""
        old, alpha = self._v[state], self.step_size(state)
        self._v[state] = old + alpha * (target - old)
        if self._update_log.is_on:
            self._update_log.add(state, None, old, alpha, target, self._v[state])
