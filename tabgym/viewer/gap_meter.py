"""Grade an agent in a thread, so that solving never holds up the window."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import gymnasium as gym

from tabgym.agents.base import as_learner
from tabgym.errors import ConvergenceError, NoModelError, UnboundedError
from tabgym.grading.grader import Grader
from tabgym.mdp import MDPEnv
from tabgym.mdp.adapters import adapter_for
from tabgym.support.arrays import Floats

MAX_POINTS = 2000


class GapMeter:
    """The exact gap and values, following the world as it is edited or changes.

    Attributes:
        points: (steps, gap) for each measurement; for a prediction agent, (steps, RMS error).
        truth: The values that the agent's should come to.
    """

    def __init__(self, agent: Any, env: gym.Env[Any, Any], use_mask: bool) -> None:
        self._agent, self._env, self._use_mask = agent, env, use_mask
        self._learner = as_learner(agent, env)
        self.points: list[tuple[int, float]] = []
        self.truth: Floats | None = None
        self._pool = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None
        self._grader: Grader | None = None
        self._measured: tuple[int, Grader] | None = None
        self._rest_until = 0.0
        try:
            adapter_for(env)
            self._has_model = self._learner.gamma is not None
        except NoModelError:
            self._has_model = False

    def refresh(self, steps: int, wait: bool) -> None:
        busy = self._pending and not self._pending.done()
        if not self._has_model or (not wait and (busy or time.monotonic() < self._rest_until)):
            return
        if self._pending:
            self._pending.result()
        core, grader = self._env.unwrapped, self._grader
        mdp = core.mdp if isinstance(core, MDPEnv) else None
        if grader is None or (mdp and mdp is not grader.mdp):
            grader = self._grader = Grader.of(self._env, self._agent.gamma, self._use_mask, mdp)
        if self._measured != (steps, grader):
            self._measured, began = (steps, grader), time.monotonic()
            table = grader.policy_of(self._agent)
            v = self._learner.learned_values().v if self._learner.evaluates_policy else None
            v = None if v is None else v[grader.rows_of(self._agent)]
            self._pending = self._pool.submit(self._measure, grader, table, v, steps, began)
            if wait:
                self._pending.result()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _measure(
        self, grader: Grader, table: Floats, v: Floats | None, steps: int, began: float
    ) -> None:
        try:
            values = grader.values_of(table)
            self.truth = grader.optimal.v if v is None else values
            gap = grader.shortfall(values) if v is None else grader.rms(v - values)
        except (UnboundedError, ConvergenceError):
            self.truth, gap = None, float("nan")
        kept = self.points if len(self.points) < MAX_POINTS else self.points[::2]
        self.points = [*kept, (steps, gap)]
        # Resting keeps this to a small share of the time, however large the model.
        self._rest_until = time.monotonic() + min(2.0, max(0.15, 15 * (time.monotonic() - began)))
