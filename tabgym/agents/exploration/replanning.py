"""The base of optimists that count transitions, and plan afresh from time to time."""

import math
from collections.abc import Callable
from functools import partial
from typing import ClassVar, Unpack

import numpy as np

from tabgym.agents.base import Space
from tabgym.agents.exploration.optimist import Optimist, OptimistOptions
from tabgym.agents.protocol import Dial, Formula
from tabgym.agents.settings import checked
from tabgym.compiler import run_kernel, unchecked
from tabgym.parts.counts import Counts
from tabgym.parts.outlook import Outlook, TimedValues
from tabgym.support import checks
from tabgym.support.arrays import Floats

# Gives Q(state, action, time) from the values of the next states.
Backup = Callable[[int, int, int, Floats], float]
# Sweeps stop once no value changes by this share of the range of rewards.
TOLERANCE = 1e-7
# A new γ or bonus moves every value, so the plan that follows it may make this many sweeps.
SWEEPS_FOR_NEW_SETTING = 2000


class ReplanningOptions(OptimistOptions, total=False):
    """The keywords of `Replanning`."""

    sweeps: int
    planning_steps: int


class Replanning(Optimist):
    """Plans over the states that it has seen. A subclass supplies `counts` and `hoped_value`.

    With a horizon it plans after every episode, by backward induction. Without one it plans by
    value iteration when `is_plan_due`, starting from the last plan's values.

    Args:
        sweeps: The most sweeps of value iteration in one plan.
        planning_steps: Without a horizon, the most backups for each real step, on average. A plan
            that would pass this waits, and meanwhile only the states on its path are backed up.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("sweeps", "planning_steps")
    per_state: ClassVar[tuple[str, ...]] = ("seen", "is_seen", "tries_at_plan")
    saved_state: ClassVar[tuple[str, ...]] = (
        *(*per_state, "counts", "n_seen"),
        *("has_doubled", "planned_at", "last_wait", "backups_owed"),
    )
    update_formula = Formula(waiting="The step is counted, for the next plan to use.")
    counts: Counts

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
        self.seen, self.is_seen = np.zeros(self.n_states, np.int64), np.zeros(self.n_states, bool)
        self.tries_at_plan = np.zeros((self.n_states, self.n_actions), np.int64)
        # Plans add their backups to `backups_owed`, and each real step pays some off.
        self.n_seen = self.planned_at = self.last_wait = self.backups_owed = 0
        self.has_doubled = False
        self.least_sweeps = 0  # It overrides a smaller `sweeps` while `plan_again` runs.

    @property
    def gamma(self) -> float | None:
        """The discount, unless it seeks the average reward. Changing it makes a new plan."""
        return None if self.outlook.is_average else self.outlook.discount

    @gamma.setter
    def gamma(self, gamma: float | None) -> None:
        if self.outlook.is_average:
            raise AttributeError(f"{type(self).__name__} seeks the average reward, with no gamma")
        if checks.number("gamma", gamma, 0, 1) == self.gamma:
            return
        self.outlook = Outlook(gamma, self.horizon)
        self.plan_again()

    def plan_again(self) -> None:
        """Bring the plan into line with a new setting."""
        if self.n_seen:
            sweeps = self.horizon or SWEEPS_FOR_NEW_SETTING
            run_kernel(_plan_at_length, self, work=sweeps * self.n_seen * self.n_actions)

    def tuning_dials(self, state: int) -> dict[str, Dial]:
        if self.gamma is None:
            return {}
        return {"gamma": Dial("γ", self.gamma, 1, partial(setattr, self, "gamma"))}

    # What a method supplies.

    def hoped_value(self, state: int, action: int, time: int, v: Floats) -> float:
        """The backup that it behaves by."""
        raise NotImplementedError

    def believed_value(self, state: int, action: int, time: int, v: Floats) -> float:
        """The backup in the counted model. It expects the worst of an untried pair."""
        if self.counts.tries[state, action] == 0:
            return self.outlook.total(self.low, time)
        ahead = self.counts.expected(state, action, v)
        return float(self.counts.mean_reward[state, action] + self.outlook.discount * ahead)

    def is_plan_due(self) -> bool:
        """Whether a pair's count has doubled, or this plan has lasted longer than the last."""
        return self.has_doubled or self.steps - self.planned_at > self.last_wait

    def prepare_pair(self, state: int, action: int) -> None:
        """Prepare whatever `hoped_value` needs for a pair, before it is planned with."""

    def prepare_sweep(self, v: Floats) -> None:
        """Prepare whatever the backups need to know of all the values, before a sweep."""

    # When and how it plans.

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.widen_range(reward)
        self.counts.record(state, action, reward, next_state, terminated)
        self._see(state)
        if not terminated:
            self._see(next_state)
        if self.outlook.is_timed:
            if self.time_of_step() == self.outlook.times - 1:
                self.plan()
            return
        if self.counts.tries[state, action] >= 2 * self.tries_at_plan[state, action]:
            self.has_doubled = True
        self.backups_owed = max(0, self.backups_owed - self.planning_steps)
        if self.is_plan_due():
            if self.backups_owed == 0:
                self.plan()
            else:
                self._back_up(state)

    def finish(self, last_state: int, terminated: bool) -> None:
        if self.outlook.is_timed and self.planned_at != self.steps:
            self.plan()

    def plan(self) -> None:
        """Work out both tables from all that it has counted."""
        for state in self.seen[: self.n_seen]:
            for action in range(self.n_actions):
                self.tries_at_plan[state, action] = self.counts.tries[state, action]
                self.prepare_pair(state, action)
        self._solve(self.believed, self.believed_value)
        self._solve(self.hoped, self.hoped_value)
        self.last_wait, self.planned_at = self.steps - self.planned_at, self.steps
        self.has_doubled = False

    def _solve(self, values: TimedValues, backup: Backup) -> None:
        seen = self.seen[: self.n_seen]
        if self.outlook.is_timed:
            for time in range(self.outlook.times - 1, -1, -1):
                for state in seen:
                    values.v[state] = values.best_value(self.masking, state, time + 1)
                self._sweep(values, backup, time)
            return
        for _ in range(max(self.sweeps, self.least_sweeps)):
            self._sweep(values, backup, 0)
            self.backups_owed += self.n_seen * self.n_actions
            if self._advance(values) <= TOLERANCE * (self.high - self.low):
                break

    def _sweep(self, values: TimedValues, backup: Backup, time: int) -> None:
        self.prepare_sweep(values.v)
        for state in self.seen[: self.n_seen]:
            for action in range(self.n_actions):
                values.q[state, action, time] = backup(state, action, time, values.v) - values.gain

    def _advance(self, values: TimedValues) -> float:
        """V ← max Q. Return the largest change, or by average reward the span of the changes."""
        least, most = math.inf, -math.inf
        for state in self.seen[: self.n_seen]:
            change = values.best_value(self.masking, state, 0) - values.v[state]
            least, most = min(least, change), max(most, change)
            # By average reward, whole steps could go round a periodic chain for ever.
            values.v[state] += change / 2 if self.outlook.is_average else change
        if self.outlook.is_average:
            values.gain += (least + most) / 2
            return most - least
        return max(most, -least)

    def _see(self, state: int) -> None:
        if not self.is_seen[state]:
            self.is_seen[state], self.seen[self.n_seen] = True, state
            self.n_seen += 1
            if not self.outlook.is_timed:
                self._back_up(state)

    def _back_up(self, state: int) -> None:
        hoped = self.hoped
        for action in range(self.n_actions):
            self.prepare_pair(state, action)
            hoped.q[state, action, 0] = self.hoped_value(state, action, 0, hoped.v) - hoped.gain
        hoped.v[state] = hoped.best_value(self.masking, state, 0)


@unchecked
def _plan_at_length(agent: Replanning) -> None:
    """Plan with sweeps enough for the values to settle, which later plans need not wait for."""
    agent.least_sweeps, owed = SWEEPS_FOR_NEW_SETTING, agent.backups_owed
    agent.plan()
    agent.least_sweeps, agent.backups_owed = 0, owed
