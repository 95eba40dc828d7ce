"""The base of agents that learn action values w(a)·x(s) or w·x(s, a), with eligibility traces."""

from typing import Any, Unpack

import numpy as np

from tabgym.agents.bases.agent import ALL, Agent
from tabgym.agents.bases.control import Control, ControlOptions
from tabgym.agents.linear.approximate import Linear
from tabgym.agents.parts.explorers import Explorer
from tabgym.agents.parts.traces import ArrayTraces, Traces
from tabgym.agents.parts.update_log import UpdateLog
from tabgym.agents.traces.traced import Traced
from tabgym.schedules import BY_VISITS, by_visits
from tabgym.spaces import RecentIndex
from tabgym.support.aliases import Floats, Ints, Space


class LinearControl(Linear, Traced, Control):
    """A `Control` whose values come from weights. `LinearSarsa` has the keywords."""

    _trace_kinds = ("accumulating", "replacing")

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
        self._use_features(features, self._action_index)
        traces = ArrayTraces if isinstance(self._state_index, RecentIndex) else Traces
        self._z = traces(self.w, UpdateLog())  # `move_toward` notes the update itself.
        self.trace = trace
        if options.get("alpha") is None and (features is not None or self._coding):
            self.alpha = by_visits(1 / self._x.largest_square, 0.1 / self._x.largest_square)
        self._require_usable(self._explorer)

    def _require_usable(self, explorer: Explorer) -> None:
        needs_counts = explorer.keyword == "ucb" or explorer.schedule.kind == BY_VISITS
        if needs_counts and isinstance(self._state_index, RecentIndex):
            raise ValueError(
                "a continuous space has no counts of visits to explore by: give an epsilon or a "
                "temperature that is a number, or a schedule over steps or episodes"
            )

    @property  # type: ignore[misc]
    def q(self) -> Floats:  # type: ignore[override]
        """The action values. They come from the weights: assign to w."""
        table = self._masked(self._values())
        table.flags.writeable = False
        return table

    @property
    def feature_names(self) -> list[Any]:
        """The name of each weight's feature, if a function gave them in a dict; otherwise empty."""
        return list(getattr(self._x, "names", ()))

    def _values(self, rows: Ints | slice = ALL) -> Floats:
        return np.reshape(self._x.matrix() @ self.w, (-1, self.n_actions))[rows]

    # Its table holds no values between steps, so there are none to set aside.
    _follow_mask, _follow_masks = Agent._follow_mask, Agent._follow_masks

    def value(self, obs: Any) -> float:
        """Return the value of the best legal action.

        Args:
            obs: An observation from the environment.
        """
        return float(self.max_value(self.row_of(obs)))

    def pick_action(self, state: int) -> int:
        action = self._explorer.draw(self, self._values_in(state), state)
        self._wipe(state)
        return action

    def pick_greedy_action(self, state: int) -> int:
        action = self.best_action(self._values_in(state), state, self.greedy_rng)
        self._wipe(state)
        return action

    def estimate(self, state: int, action: int) -> float:
        value = float(self._values_in(state)[state, action])
        self._wipe(state)
        return value

    def max_value(self, state: int) -> float:
        value = self._masking.largest(self._values_in(state), state)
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
        column, uses, width = self._x.column_for(action), self._uses.flat, self._z.width
        for entry in self._x.entries(self._x.row_for(state, action)):
            i = self._x.feature[entry]
            uses[i * width + column] += 1
            alpha = self.alpha_at(uses[i * width + column])
            self._z.visit(i, column, alpha=alpha * self._x.amount[entry])
        self._z.add_to(self.w, target - old)
        self._z.decay(self.gamma * self.lam)
        if self._update_log.is_on:
            self._update_log.add(state, action, old, alpha, target, self.estimate(state, action))

    def finish(self, last_state: int, terminated: bool) -> None:
        self._z.clear()

    # Explorers and masks read a table, so a state's values are written into one for a moment.

    def _values_in(self, state: int) -> Floats:
        self._x.dot_each(self.w, state, self._q)
        return self._q

    def _wipe(self, state: int) -> None:
        for action in range(self.n_actions):
            self._q[state, action] = 0.0
