"""An agent that is learning, or replaying what it has learned, under the window's control."""

import threading
from contextlib import ExitStack, suppress
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.agents import Agent, Control, Prediction
from tabgym.envs.naming import action_names
from tabgym.errors import NotCompilableError
from tabgym.schedules import as_schedule
from tabgym.spaces import GrowingIndex, index_of
from tabgym.training.history import NO_LIMIT, History
from tabgym.training.loop import EVALUATION_CAP, TRAINING_CAP, episode_cap, set_aside
from tabgym.training.runner import Runner
from tabgym.viewer.gap_meter import GapMeter
from tabgym.viewer.lane import Curve, Lane, Tables, ties
from tabgym.viewer.updates import Update, formula, listening, number

# A window left at top speed would otherwise fill the memory with returns.
MAX_EPISODES = 50_000_000
LEVELS = (0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)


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
        self.agent, self.learn = agent, learn
        self.has_board &= not isinstance(getattr(agent, "states", None), GrowingIndex)
        self.last_step = NO_LIMIT if steps is None else steps
        self.last_episode = MAX_EPISODES if episodes is None else episodes
        self._cleanup = ExitStack()
        if not learn:
            self._cleanup.enter_context(set_aside(agent, env, seed))
        cap = episode_cap(self.runner, None, steps, TRAINING_CAP if learn else EVALUATION_CAP)
        self.runner.start(agent, seed, learn, cap)
        self.tally, self.action_names = self.runner.tally, action_names(env)
        self.actions = index_of(env.action_space)
        self.meter = GapMeter(agent, env, use_mask)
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
        try:
            self.advance(1)
        finally:
            python.chooser = None
        self.idle()
        return True

    def nudge(self, name: str, direction: int) -> None:
        """Fix "alpha", or the parameter of exploration, at the next level up or down."""
        if (now := self._settings().get(name)) is None:
            return
        levels = (
            LEVELS if name == "alpha" or self.agent.epsilon is not None else (*LEVELS, 2, 5, 10)
        )
        beyond = [level for level in levels[::direction] if direction * (level - now) > 1e-9]
        schedule = as_schedule(name, beyond[0] if beyond else now, np.inf)
        if name == "alpha":
            self.agent.alpha = schedule
        else:
            self.agent.explorer.schedule = schedule

    def refresh(self, wait: bool) -> None:
        self.meter.refresh(self.tally.steps, wait)

    def status(self) -> str:
        parts = [f"episode {self.tally.length:,}", f"step {self.tally.steps:,}"]
        symbols = {"EpsilonGreedy": "ε", "Softmax": "temperature", "UpperConfidence": "c"}
        for name, value in self._settings().items():
            symbol = (
                "α" if name == "alpha" else symbols.get(type(self.agent.explorer).__name__, name)
            )
            parts.append(f"{symbol} {number(value, 2)}")
        if self.meter.points and not np.isnan(gap := self.meter.points[-1][1]):
            name = "error" if isinstance(self.agent, Prediction) else "gap"
            parts.append(f"{name} {number(gap, 3).replace('inf', '∞ (never ends)')}")
        return "   ".join(parts)

    def curves(self) -> dict[tuple[str, str], Curve]:
        tally, is_predicting = self.tally, isinstance(self.agent, Prediction)
        if self.world and self.world.grid.pays_only_at_the_goal and not is_predicting:
            curves = {
                ("Steps per episode", "episode"): Curve(tally.lengths[: tally.length], None, True)
            }
        else:
            curves = {("Return, smoothed", "episode"): Curve(tally.returns[: tally.length])}
        if self.learn and (points := self.meter.points):
            steps, gaps = np.transpose(points)
            title = "RMS error of the values" if is_predicting else "Exact gap to the optimum"
            curves[title, "step"] = Curve(gaps, steps, from_zero=True)
        return curves

    def tables(self) -> Tables:
        agent, tables = self.agent, Tables(truth=self.meter.truth, state=self._state())
        if isinstance(agent, Agent):
            tables.v, tables.visits = agent.v, agent.visits.sum(axis=1)  # type: ignore[attr-defined]
            tables.greedy = ties(agent.greedy_probabilities(agent.legal))
            tables.q = (
                np.where(agent.legal, agent.q, np.nan) if isinstance(agent, Control) else None
            )
            tables.traces = self._traces()
            tables.planned = [(u.state, u.action) for u in self._planned if u.action is not None]
        elif self._has_plain_table():
            q = tables.q = agent.q
            tables.v, tables.greedy = q.max(axis=1), q == q.max(axis=1, keepdims=True)
        return tables

    def close(self) -> History:
        with self._cleanup:
            return self.runner.finish()

    def _has_plain_table(self) -> bool:
        """Whether someone's own agent keeps a `q` laid out as ours are."""
        q, space = getattr(self.agent, "q", None), self.env.observation_space
        if not (isinstance(space, gym.spaces.Discrete) and isinstance(q, np.ndarray)):
            return False
        return bool(q.shape == (index_of(space).size, self.actions.size))

    def _state(self) -> int | None:
        obs = self.runner.python.obs
        if isinstance(self.agent, Agent):
            return self.agent.state_of(obs, add=False)
        space = self.env.observation_space
        return index_of(space).encode(obs) if isinstance(space, gym.spaces.Discrete) else None

    def _settings(self) -> dict[str, float]:
        """The present values of α and of the parameter of exploration."""
        agent, state = self.agent, self._state()
        if not (isinstance(agent, Agent) and self.learn) or state is None:
            return {}
        settings = {"alpha": agent.alpha_at(int(agent.visits[state].max()) + 1)}
        if isinstance(agent, Control):
            settings["exploration"] = agent.explorer.parameter(agent, state)
        return settings

    def _traces(self) -> dict[int, float]:
        traces = getattr(self.agent, "traces", None)
        if not getattr(traces, "length", 0):
            return {}
        assert traces is not None
        values, per_state = traces.values[: traces.length], self.actions.size
        states = traces.keys[: traces.length] // (per_state if hasattr(self.agent, "q") else 1)
        order = values.argsort()
        return dict(zip(states[order].tolist(), values[order] / values.max(), strict=True))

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
            with listening(self.agent) as updates:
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
            step = (self.agent.state_of(obs, add=False), index, reward, terminated)
            state, states = updates[0].state, self.agent.states
            shown = "…" if isinstance(states, GrowingIndex) else _brief(states.decode(state))
            names = (
                f"#{state}" if shown == "…" else shown,
                self.action_names[updates[0].action or 0],
            )
            self.explanation += formula(self.agent, updates[0], step, names)
            self.explanation[0] += f"   (first of {len(updates):,} updates)" * (len(updates) > 1)
            if hasattr(self.agent, "planning_rng"):
                self._planned = updates[0 if hasattr(self.agent, "queue") else 1 :]
        elif self.learn and (hasattr(self.agent, "episode") or hasattr(self.agent, "recent")):
            self.explanation.append("The step is stored until its return is known.")
        elif self.learn and hasattr(self.agent, "queue"):
            self.explanation.append("The queue is empty: no value would change.")


def _brief(obs: Any) -> str:
    text = " ".join(str(obs).split())
    return text if len(text) <= 24 else "…"
