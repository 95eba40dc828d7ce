"""The base of optimists that count transitions, and plan afresh from time to time."""

from functools import partial
from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.exploration.optimist import Optimist, OptimistOptions
from tabgym.agents.parts.counts import Counts
from tabgym.agents.parts.objective import Objective
from tabgym.agents.parts.planner import Backup, Planner
from tabgym.agents.reports.learner import Dial, Formula
from tabgym.agents.settings import checked
from tabgym.compiler import run_kernel, unchecked
from tabgym.support import checks
from tabgym.support.aliases import Floats, Space

# Sweeps stop once no value changes by this share of the range of rewards.
TOLERANCE = 1e-7
# A new γ or bonus moves every value, so the plan that follows it may make this many sweeps.
SWEEPS_FOR_NEW_SETTING = 2000


class ReplanningOptions(OptimistOptions, total=False):
    """The keywords of `Replanning`."""

    sweeps: int
    planning_steps: int


class Replanning(Optimist):
    """Plans over the states that it has seen. A subclass supplies `_counts` and `_hoped_value`.

    With a horizon it plans after every episode, by backward induction. Without one it plans by
    value iteration when `_is_plan_due`, starting from the last plan's values.

    Args:
        sweeps: The most sweeps of value iteration in one plan.
        planning_steps: Without a horizon, the most backups for each real step, on average. A plan
            that would pass this waits, and meanwhile only the states on its path are backed up.
    """

    per_state: ClassVar[tuple[str, ...]] = ("_tries_at_plan",)
    saved_state: ClassVar[tuple[str, ...]] = (
        *(*per_state, "_counts"),
        *("_has_doubled", "_planned_at", "_last_wait", "_backups_owed"),
    )
    update_formula = Formula(waiting="The step is counted, for the next plan to use.")
    _counts: Counts

    sweeps = checked(checks.integer, 1, 10**6)
    planning_steps = checked(checks.integer, 1, 10**12)

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        sweeps: int = 50,
        planning_steps: int = 200,
        **options: Unpack[OptimistOptions],
    ) -> None:
        self.sweeps = sweeps
        self.planning_steps = planning_steps
        super().__init__(observation_space, action_space, **options)
        self._tries_at_plan = np.zeros((self.n_states, self.n_actions), np.int64)
        # Plans add their backups to `_backups_owed`, and each real step pays some off.
        self._planned_at = self._last_wait = self._backups_owed = 0
        self._has_doubled = False
        self._least_sweeps = 0  # It overrides a smaller `sweeps` while `_plan_again` runs.

    @Optimist.gamma.setter  # type: ignore[attr-defined, untyped-decorator]
    def gamma(self, gamma: float | None) -> None:
        if self._objective.is_average:
            raise AttributeError(f"{type(self).__name__} seeks the average reward, with no gamma")
        if checks.number("gamma", gamma, 0, 1) == self.gamma:
            return
        self._objective = Objective(gamma, self.horizon)
        self._plan_again()

    def _plan_again(self) -> None:
        """Bring the plan into line with a new setting."""
        if self._hoped.n_included:
            sweeps = self.horizon or SWEEPS_FOR_NEW_SETTING
            run_kernel(_plan_at_length, self, work=sweeps * self._hoped.n_included * self.n_actions)

    def tuning_dials(self, state: int) -> dict[str, Dial]:
        if self.gamma is None:
            return {}
        return {"gamma": Dial("γ", self.gamma, 1, partial(setattr, self, "gamma"))}

    # What a method supplies.

    def _hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        """The backup that it behaves by."""
        raise NotImplementedError

    def _believed_value(self, state: int, action: int, time: int, v: Floats) -> float:
        """The backup in the counted model. It expects the worst of an untried pair."""
        if self._counts.tries[state, action] == 0:
            return self._objective.total(self._low, time)
        return self._counts.backup(state, action, self._objective.discount, v)

    def _is_plan_due(self) -> bool:
        """Whether a pair's count has doubled, or this plan has lasted longer than the last."""
        return self._has_doubled or self.steps - self._planned_at > self._last_wait

    def _prepare_pair(self, state: int, action: int) -> None:
        """Prepare whatever `_hoped_value` needs for a pair, before it is planned with."""

    def _prepare_sweep(self, v: Floats) -> None:
        """Prepare whatever the backups need to know of all the values, before a sweep."""

    # When and how it plans.

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self._widen_range(reward)
        self._counts.record(state, action, reward, next_state, terminated)
        self._see(state)
        if not terminated:
            self._see(next_state)
        if self._objective.is_timed:
            if self._time_of_step() == self._objective.times - 1:
                self._plan()
            return
        if self._counts.tries[state, action] >= 2 * self._tries_at_plan[state, action]:
            self._has_doubled = True
        self._backups_owed = max(0, self._backups_owed - self.planning_steps)
        if self._is_plan_due():
            if self._backups_owed == 0:
                self._plan()
            else:
                self._back_up(state)

    def finish(self, last_state: int, terminated: bool) -> None:
        if self._objective.is_timed and self._planned_at != self.steps:
            self._plan()

    def _plan(self) -> None:
        """Work out both tables from all that it has counted."""
        for state in self._hoped.included():
            for action in range(self.n_actions):
                self._tries_at_plan[state, action] = self._counts.tries[state, action]
                self._prepare_pair(state, action)
        self._solve(self._believed, self._believed_value)
        self._solve(self._hoped, self._hoped_value)
        self._last_wait, self._planned_at = self.steps - self._planned_at, self.steps
        self._has_doubled = False

    def _solve(self, planner: Planner, backup: Backup) -> None:
        if self._objective.is_timed:
            planner.induct(self._masking, backup)
            return
        for _ in range(max(self.sweeps, self._least_sweeps)):
            self._prepare_sweep(planner.v)
            self._backups_owed += planner.n_included * self.n_actions
            change = planner.sweep(self._masking, backup, self._objective.is_average)
            if change <= TOLERANCE * (self._high - self._low):
                break

    def _see(self, state: int) -> None:
        if self._hoped.include(state):
            self._believed.include(state)
            if not self._objective.is_timed:
                self._back_up(state)

    def _back_up(self, state: int) -> None:
        for action in range(self.n_actions):
            self._prepare_pair(state, action)
        self._hoped.back_up(self._hoped_value, state, 0)
        self._hoped.v[state] = self._hoped.best_value(self._masking, state, 0)


@unchecked
def _plan_at_length(agent: Replanning) -> None:
    """Plan with sweeps enough for the values to settle, which later plans need not wait for."""
    agent._least_sweeps, owed = SWEEPS_FOR_NEW_SETTING, agent._backups_owed
    agent._plan()
    agent._least_sweeps, agent._backups_owed = 0, owed
