"""Grade an agent in a thread, so that solving never holds up the window."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.adapters.recognition import quick_model
from tabgym.agents.bases.own_policy import rows_of
from tabgym.agents.reports.learner import as_learner
from tabgym.errors import ConvergenceError, NoModelError, UnboundedError
from tabgym.grading.grader import Grader
from tabgym.mdp import MDP
from tabgym.mdp.env import MDPEnv
from tabgym.policies.base import UnknownPolicy
from tabgym.policies.decisions import Decisions
from tabgym.support.aliases import Floats, Ints

# A measurement is due whenever the steps have grown by GROWTH, so early learning shows at any
# speed. Others are taken as time allows, and kept if they are SPACING apart.
GROWTH, SPACING, FIRST_STEPS = 1.1, 1.01, 10
# Policies that wait to be graded may have this many entries in all.
MOST_WAITING = 20_000_000


class GapMeter:
    """The exact gap and values, following the world as it is edited or changes.

    Attributes:
        model: The model that they come from, if one could be had quickly.
        points: (steps, gap) for each measurement; for a prediction agent, (steps, RMS error).
        due: The step count at which `take` should next be called.
    """

    def __init__(
        self,
        agent: Any,
        env: Env,
        use_mask: bool,
        reset_options: dict[str, Any] | None = None,
        is_on: bool = True,
    ) -> None:
        self._agent, self._env, self._use_mask = agent, env, use_mask
        self._learner = as_learner(agent, env)
        self.points: list[tuple[int, float]] = []
        # The rows of the agent's tables, and the values that they should come to.
        self._truth: tuple[Ints, Floats] | None = None
        self._pool = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()
        self.due = 0
        self._grader: Grader | None = None
        self._measured: tuple[int, Grader] | None = None
        self._rest_until, self._gamma = 0.0, self._learner.gamma
        self._phase = self._present_phase()
        self.model: MDP | None = None
        # The environment must hold still while it is copied, so this is before the window opens.
        has_horizon = isinstance(agent, Decisions) and agent.horizon
        if is_on and self._learner.gamma is not None and not has_horizon:
            with suppress(NoModelError):
                self.model = quick_model(env, use_mask, reset_options)

    @property
    def title(self) -> str:
        """What the points measure."""
        is_estimate = self.model and self.model.is_estimate
        if self._learner.evaluates_policy:
            return "Estimated RMS error" if is_estimate else "RMS error of the values"
        if self.model and self.model.has_hidden_state:
            return "Gap to an all-seeing player"
        return "Estimated gap to the optimum" if is_estimate else "Exact gap to the optimum"

    def refresh(self, steps: int, wait: bool) -> None:
        """Take a measurement if there is time for one, or in any case if told to `wait` for it."""
        self._collect(wait)
        if wait or not (self._pending or time.monotonic() < self._rest_until):
            self.take(steps)
            self._collect(wait)

    def take(self, steps: int) -> None:
        """Note the policy as it is now, to be graded in the background."""
        if steps >= self.due:
            self.due = int(steps * GROWTH) + FIRST_STEPS
        self._collect(wait=False)
        if self.model is None or len(self._pending) * self.model.legal.size > MOST_WAITING:
            return
        if (phase := self._present_phase()) is not self._phase:
            # A derived model would have to be derived again, which would freeze the window.
            self.model = phase if self.model is self._phase else None
            self._phase, self._grader = phase, None
        if self.model is None:
            self._collect(wait=True)
            self.points, self._truth = [], None
            return
        if self._gamma != self._learner.gamma:
            self._gamma, self._grader = self._learner.gamma, None
        grader = self._grader = self._grader or Grader.of(
            self._env, self._agent.gamma, self._use_mask, self.model
        )
        grader = grader.suited_to(self._agent)
        if self._measured != (steps, grader):
            self._measured, began = (steps, grader), time.thread_time()
            try:
                table = grader.policy_of(self._agent)
            except UnknownPolicy:
                self._collect(wait=True)
                self.model, self.points, self._truth = None, [], None
                return
            v = self._learner.learned_values().v if self._learner.evaluates_policy else None
            rows = rows_of(self._agent, grader.mdp)
            v = None if v is None else v[rows]
            job = grader, table, rows, v, steps, time.thread_time() - began
            self._pending.append(self._pool.submit(self._measure, *job))

    def truth_by_row(self, count: int) -> Floats | None:
        """The values that the agent's should come to, or NaN, for a table of so many rows."""
        if (truth := self._truth) is None or truth[0].max(initial=0) >= count:
            return None
        table = np.full(count, np.nan)
        table[truth[0]] = truth[1]
        return table

    def restart(self) -> None:
        """Forget the measurements."""
        self._collect(wait=True)
        self.points, self._measured, self._rest_until, self.due = [], None, 0.0, 0

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _collect(self, wait: bool) -> None:
        while self._pending and (wait or self._pending[0].done()):
            self._pending.popleft().result()

    def _present_phase(self) -> MDP | None:
        core = self._env.unwrapped
        return core.mdp if isinstance(core, MDPEnv) else None

    def _measure(
        self, grader: Grader, table: Floats, rows: Ints, v: Floats | None, steps: int, spent: float
    ) -> None:
        began = time.thread_time() - spent
        try:
            values = grader.values_of(table)
            if not (mdp := grader.mdp).has_hidden_state:  # Otherwise a row has no one true value.
                own = mdp.live & (mdp.observed == np.arange(mdp.n_states))
                self._truth = rows[own], (grader.optimal.v if v is None else values)[own]
            gap = grader.shortfall(values) if v is None else grader.rms(v - values)
        except (UnboundedError, ConvergenceError):
            self._truth, gap = None, float("nan")
        is_crowded = len(self.points) > 1 and self.points[-1][0] < SPACING * self.points[-2][0]
        self.points = [*(self.points[:-1] if is_crowded else self.points), (steps, gap)]
        # Resting keeps this to a small share of the time, however large the model.
        self._rest_until = time.monotonic() + min(2.0, max(0.25, 20 * (time.thread_time() - began)))
