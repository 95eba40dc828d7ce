"""The base of agents that learn action values w(a)·x(s), with eligibility traces."""

from typing import Any, Unpack

import numpy as np

from tabgym.agents.base import ALL, Space
from tabgym.agents.control import Control, ControlOptions
from tabgym.agents.linear.approximate import FROM_WEIGHTS, Linear
from tabgym.agents.traces.traced import Traced
from tabgym.parts.explorers import Explorer
from tabgym.parts.notes import Notes
from tabgym.parts.policies import epsilon_greedy
from tabgym.parts.traces import ArrayTraces, Traces
from tabgym.schedules import BY_VISITS, by_visits
from tabgym.spaces import RecentIndex
from tabgym.support.arrays import Bools, Floats, Ints


class LinearControl(Linear, Traced, Control):
    """A `Control` with a column of weights for each action. `LinearSarsa` has the keywords."""

    trace_kinds = ("accumulating", "replacing")

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        features: Any = None,
        lam: float = 0.8,
        trace: str = "replacing",
        **options: Unpack[ControlOptions],
    ) -> None:
        self.lam = lam
        super().__init__(observation_space, action_space, **options)
        self.use_features(features, self.n_actions)
        traces = ArrayTraces if isinstance(self.states, RecentIndex) else Traces
        self.z = traces(self.w, Notes())  # `move_toward` notes the update itself.
        self.trace = trace
        if options.get("alpha") is None and (features is not None or self._coding):
            self.alpha = by_visits(1 / self.x.largest_square, 0.1 / self.x.largest_square)
        self.require_usable(self.explorer)

    def require_usable(self, explorer: Explorer) -> None:
        needs_counts = explorer.keyword == "ucb" or explorer.schedule.kind == BY_VISITS
        if needs_counts and isinstance(self.states, RecentIndex):
            raise ValueError(
                "a continuous space has no counts of visits to explore by: give an epsilon or a "
                "temperature that is a number, or a schedule over steps or episodes"
            )

    @property
    def q(self) -> Floats:
        """The value of each action in each state. To change them, change `w`."""
        table = np.asarray(self.x.matrix() @ self.w)
        table.flags.writeable = False
        return table

    @q.setter
    def q(self, table: Floats) -> None:
        raise AttributeError(FROM_WEIGHTS)

    @property
    def v(self) -> Floats:
        """The value of the best legal action in each state."""
        return np.asarray(np.where(self.legal, self.q, -np.inf).max(axis=1))

    def value(self, obs: Any) -> float:
        """Return the value of the best legal action.

        Args:
            obs: An observation from the environment.
        """
        return float(self.max_value(self.row_of(obs)))

    def pick_action(self, state: int) -> int:
        action = self.explorer.draw(self, self._values_in(state), state)
        self._wipe(state)
        return action

    def pick_greedy_action(self, state: int) -> int:
        action = self.best_action(self._values_in(state), state, self.greedy_rng)
        self._wipe(state)
        return action

    def greedy_probabilities(self, legal: Bools, rows: Ints | slice = ALL) -> Floats:
        return epsilon_greedy(self.q[rows], 0.0, legal)

    def estimate(self, state: int, action: int) -> float:
        value = float(self._values_in(state)[state, action])
        self._wipe(state)
        return value

    def max_value(self, state: int) -> float:
        value = self.masking.largest(self._values_in(state), state)
        self._wipe(state)
        return value

    def expected_value(self, state: int) -> float:
        self._values_in(state)
        value = super().expected_value(state)
        self._wipe(state)
        return value

    def next_value(self, next_state: int) -> float:
        self.next_action = self.pick_action(next_state)
        return self.estimate(next_state, self.next_action)

    def move_toward(self, state: int, action: int, target: float) -> None:
        """z ← z + x(S, A), then w ← w + α [target − w·x(S, A)] z, then z ← γλ z."""
        old, alpha = self.estimate(state, action), 0.0
        for entry in self.x.entries(state):
            i = self.x.feature[entry]
            self.uses[i, action] += 1
            alpha = self.alpha_at(self.uses[i, action])
            self.z.visit(i, action, alpha=alpha * self.x.amount[entry])
        self.z.add_to(self.w, target - old)
        self.z.decay(self.gamma * self.lam)
        if self._notes.is_on:
            self._notes.add(state, action, old, alpha, target, self.estimate(state, action))

    def finish(self, last_state: int, terminated: bool) -> None:
        self.z.clear()

    # Explorers and masks read a table, so a state's values are written into one for a moment.

    def _values_in(self, state: int) -> Floats:
        self.x.dot_each(self.w, state, self._q)
        return self._q

    def _wipe(self, state: int) -> None:
        for action in range(self.n_actions):
            self._q[state, action] = 0.0
