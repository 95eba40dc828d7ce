"""An agent that is learning, or replaying what it has learned, under the window's control."""

import threading
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.agents import Agent
from tabgym.agents.demonstration import demonstrate
from tabgym.agents.protocol import Dial
from tabgym.envs.naming import action_names
from tabgym.errors import NotCompilableError
from tabgym.parts.decisions import Decisions
from tabgym.parts.notes import Update
from tabgym.spaces import GrowingIndex, index_of
from tabgym.training.history import NO_LIMIT, History
from tabgym.training.loop import EVALUATION_CAP, TRAINING_CAP, episode_cap, set_aside
from tabgym.training.runner import Runner
from tabgym.viewer.gap_meter import GapMeter
from tabgym.viewer.lane import Curve, Lane, Tables, ties
from tabgym.viewer.updates import formula, number

# A window left at top speed would otherwise fill the memory with returns.
MAX_EPISODES = 50_000_000
LEVELS = (0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0, 5.0, 10.0)


class AgentLane(Lane):
    """Drives the `Runner` that `train` uses, so that watching changes nothing."""

    def __init__(
        self,
        agent: Any,
        env: gym.Env[Any, Any],
        *,
        seed: int | None = None,
        episodes: int | None = None,
        steps: int | None = None,
        learn: bool = True,
        use_mask: bool = True,
        reset_options: dict[str, Any] | None = None,
    ) -> None:
        self.runner = Runner(env, "python", use_mask, reset_options)
        super().__init__(type(agent).__name__, env)
        learn = learn and not isinstance(agent, Decisions)
        self.agent, self.learn = agent, learn
        self.has_board &= not (isinstance(agent, Agent) and agent.max_states)
        self.last_step = NO_LIMIT if steps is None else steps
        self.last_episode = MAX_EPISODES if episodes is None else episodes
        self._cleanup = ExitStack()
        if not learn:
            self._cleanup.enter_context(set_aside(agent, env, seed))
        cap = episode_cap(self.runner, None, steps, TRAINING_CAP if learn else EVALUATION_CAP)
        self.runner.start(agent, seed, learn, cap)
        self.learner = self.runner.learner
        self.tally, self.action_names = self.runner.tally, action_names(env)
        self.actions = index_of(env.action_space)
        self.meter = GapMeter(agent, env, use_mask, reset_options)
        self._cleanup.callback(self.meter.close)
        self._compiler: threading.Thread | None = None
        self._is_compiled = False
        self._planned: list[Update] = []

    @property
    def finished(self) -> bool:
        return self.tally.steps >= self.last_step or self.tally.length >= self.last_episode

    @property
    def episodes(self) -> int:
        return self.tally.length

    def advance(self, steps: int, until_episode: int | None = None) -> None:
        """The last step is always taken in Python, where its update can be seen."""
        goal = min(self.last_step, self.tally.steps + steps)
        episode = min(self.last_episode, until_episode or NO_LIMIT)
        if until_episode is None:
            if steps > 2 and self._is_compiled:
                self.runner.engine = "compiled"
            self.runner.advance(goal - 1, episode)
            self.runner.engine = "python"
            if self.finished:  # The budget ran out on a step that nobody listened to.
                self.explanation, self._planned = ["Finished."], []
        while self.tally.steps < goal and self.tally.length < episode:
            self._explained_step()

    def idle(self) -> bool:
        if self.tally.in_episode or self.finished:
            return False
        self.runner.python.begin_episode(self.tally)
        return True

    def drive(self, action: int) -> bool:
        """Take an action in the agent's place, unless the mask forbids it."""
        self.idle()
        python = self.runner.python
        if python.mask is not None and not self.actions.flatten_mask(python.mask)[action]:
            return False
        python.chooser = lambda: self.actions.decode(action)
        if isinstance(self.agent, Agent):
            python.updater = partial(demonstrate, self.agent)
        try:
            self.advance(1)
        finally:
            python.chooser = python.updater = None
        self.idle()
        return True

    def nudge(self, name: str, direction: int) -> None:
        """Fix "alpha", or the parameter of exploration, at the next level up or down."""
        if dial := self.dials().get(name):
            levels = [level for level in LEVELS if level <= dial.highest][::direction]
            beyond = (level for level in levels if direction * (level - dial.value) > 1e-9)
            dial.set(next(beyond, dial.value))

    def refresh(self, wait: bool) -> None:
        self.meter.refresh(self.tally.steps, wait)

    def status(self) -> str:
        parts = [f"episode {self.tally.length:,}", f"step {self.tally.steps:,}"]
        parts += [f"{dial.symbol} {number(dial.value, 2)}" for dial in self.dials().values()]
        if self.meter.points and not np.isnan(gap := self.meter.points[-1][1]):
            name = "error" if self.learner.evaluates_policy else "gap"
            parts.append(f"{name} {number(gap, 3).replace('inf', '∞ (never ends)')}")
        return "   ".join(parts)

    def curves(self) -> dict[tuple[str, str], Curve]:
        tally, is_predicting = self.tally, self.learner.evaluates_policy
        if self.world and self.world.grid.pays_only_at_the_goal and not is_predicting:
            curves = {
                ("Steps per episode", "episode"): Curve(tally.lengths[: tally.length], None, True)
            }
        else:
            curves = {("Return, smoothed", "episode"): Curve(tally.returns[: tally.length])}
        if self.learn and (points := self.meter.points):
            steps, gaps = np.transpose(points)
            curves[self.meter.title, "step"] = Curve(gaps, steps, from_zero=True)
        return curves

    def tables(self) -> Tables:
        learned = self.learner.learned_values()
        return Tables(
            v=learned.v,
            q=learned.q,
            greedy=None if learned.greedy is None else ties(learned.greedy),
            visits=None if learned.visits is None else learned.visits.sum(axis=1),
            truth=self.meter.truth,
            traces=learned.traces or {},
            planned=[(u.state, u.action) for u in self._planned if u.action is not None],
            state=self.learner.row_of(self.runner.python.obs),
        )

    def close(self) -> History:
        with self._cleanup:
            return self.runner.finish()

    def dials(self) -> dict[str, Dial]:
        """The settings that can be changed now."""
        state = self.learner.row_of(self.runner.python.obs)
        return self.learner.tuning_dials(state) if self.learn and state is not None else {}

    @cached_property
    def overlays(self) -> set[str]:
        """Which of the overlays that not every agent has this one can show."""
        learned = self.learner.learned_values()
        needs = {
            "visits": learned.visits,
            "error": self.learner.gamma,
            "traces": learned.traces,
            "planning": self.learner.update_formula.real_updates,
        }
        return {name for name, need in needs.items() if need is not None}

    def hurry(self) -> None:
        """Start compiling, in a thread."""
        if self._compiler is None and not self.runner.why_python:
            with suppress(NotCompilableError):
                job = self.runner.compiled.prepare(self.agent, self.tally)
                self._compiler = threading.Thread(target=self._compile, args=(job,))
                self._compiler.start()

    def _compile(self, job: Any) -> None:
        with suppress(NotCompilableError):
            job()
            self._is_compiled = True

    def _explained_step(self) -> None:
        python, steps = self.runner.python, []
        python.on_step = lambda *step: steps.append(step)
        try:
            with self.learner.noting_updates() as updates:
                self.runner.advance(self.tally.steps + 1)
        finally:
            python.on_step = None
        obs, action, reward, next_obs, terminated = steps[0]
        index = self.actions.encode(action)
        ending = ", the end" if terminated else "" if self.tally.in_episode else ", out of time"
        self.explanation = [
            f"S = {_brief(obs)}   A = {self.action_names[index]}   R = {number(reward)}   "
            f"S′ = {_brief(next_obs)}{ending}"
        ]
        self._planned = []
        if updates:
            step = (self.agent.row_of(obs), index, reward, terminated)
            state, states = updates[0].state, self.agent.states
            shown = "…" if isinstance(states, GrowingIndex) else _brief(states.decode(state))
            names = (
                f"#{state}" if shown == "…" else shown,
                self.action_names[updates[0].action or 0],
            )
            self.explanation += formula(self.agent, updates[0], step, names)
            self.explanation[0] += f"   (first of {len(updates):,} updates)" * (len(updates) > 1)
            if (real_updates := self.learner.update_formula.real_updates) is not None:
                self._planned = updates[real_updates:]
        elif self.learn and self.learner.update_formula.waiting:
            self.explanation.append(self.learner.update_formula.waiting)


def _brief(obs: Any) -> str:
    text = " ".join(str(obs).split())
    return text if len(text) <= 24 else "…"
