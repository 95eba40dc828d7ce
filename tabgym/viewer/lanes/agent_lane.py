"""An agent that is learning, or replaying what it has learned, under the window's control."""

import copy
import threading
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.agents import Agent
from tabgym.agents.demonstration import demonstrate
from tabgym.agents.parts.update_log import Update
from tabgym.agents.reports.laid_out import Shown, layout_for
from tabgym.agents.reports.learner import Dial, Learned
from tabgym.agents.reports.notebook import shown_settings
from tabgym.envs.grid.description import Grid
from tabgym.errors import NotCompilableError
from tabgym.layout.description import Layout
from tabgym.layout.finding import action_names
from tabgym.layout.numbers import number
from tabgym.policies.door import horizon_of, owner_of
from tabgym.policies.ties import likeliest_actions
from tabgym.spaces import index_of
from tabgym.spaces.index import Outside
from tabgym.support.text import with_settings
from tabgym.support.user_code import name_of
from tabgym.training.agent_checks import can_learn
from tabgym.training.history import History
from tabgym.training.loop import EVALUATION_CAP, TRAINING_CAP, episode_cap, set_aside
from tabgym.training.runner import Runner
from tabgym.training.tally import NO_LIMIT, Tally
from tabgym.viewer.lanes.gap_meter import GapMeter
from tabgym.viewer.lanes.lane import Curve, Lane, Tables
from tabgym.viewer.lanes.returns import Returns
from tabgym.viewer.lanes.updates import Explainer, Transition

# A window left at top speed would otherwise fill the memory with returns.
MAX_EPISODES = 50_000_000


class AgentLane(Lane):
    """Drives the `Runner` that `train` uses, so that watching changes nothing."""

    def __init__(
        self,
        agent: Any,
        env: Env,
        *,
        seed: int | None = None,
        episodes: int | None = None,
        steps: int | None = None,
        learn: bool = True,
        graded: bool = True,
        use_mask: bool = True,
        reset_options: dict[str, Any] | None = None,
        gamma: float | None = None,
    ) -> None:
        agent = owner_of(agent)
        is_plain = (
            isinstance(agent, (list, tuple, dict, np.ndarray)) or name_of(agent) == "<lambda>"
        )
        super().__init__("Policy" if is_plain else name_of(agent), env)
        self.agent, self.learn = agent, learn and can_learn(agent)
        if self.learn and gamma is not None:
            raise ValueError("an agent that learns has its own gamma: give it to its constructor")
        self._show = partial(Shown, agent, env, use_mask, gamma)
        self._shown = self._show()
        self._is_live = self.learn or (isinstance(agent, Agent) and gamma is None)
        self.last_step = NO_LIMIT if steps is None else steps
        self.last_episode = MAX_EPISODES if episodes is None else episodes
        self.runner = Runner(env, "python", use_mask, reset_options)
        cap = episode_cap(self.runner, None, steps, TRAINING_CAP if self.learn else EVALUATION_CAP)
        self._start_run = partial(self.runner.start, agent, seed, self.learn, cap)
        with ExitStack() as cleanup:
            if not self.learn:
                cleanup.enter_context(set_aside(agent, env, seed))
            self._start_run()
            self.meter = GapMeter(agent, env, use_mask, reset_options, graded)
            cleanup.callback(self.meter.close)
            self._cleanup = cleanup.pop_all()
        self.learner = self.runner.learner
        self.actions, self.action_names = index_of(env.action_space), action_names(env)
        self._explainer = Explainer(self.learner, env, self.action_names, self.learn)
        self._compiler: threading.Thread | None = None
        self._is_compiled = self._was_driven = False
        self._planned: list[Update] = []
        self._returns = Returns(self.tally)
        self._explained: Transition | None = None
        self._at_start: dict[str, Any] = {}
        self._turned: dict[str, float] = {}
        self.follow()

    @property
    def tally(self) -> Tally:
        return self.runner.tally

    @property
    def has_growing_table(self) -> bool:
        return isinstance(self.agent, Agent) and self.agent.max_states is not None

    def count_rows(self) -> int:
        return self.agent.n_states if isinstance(self.agent, Agent) else 0

    def lay_out(self) -> Layout | None:
        return layout_for(self.agent, self.env, self.meter.model)

    def follow(self) -> None:
        self.moment += 1
        if self.layout and (place := self.layout.place(self._acting_state())):
            self.page = place.page

    def remember_start(self) -> None:
        try:
            self._at_start = self._copied(vars(self.agent)) if self.learn else {}
        except (TypeError, copy.Error):  # Someone's own agent may hold a file or a lock.
            self.can_reset = False

    def reset(self) -> None:
        """The agent forgets all that it has learned since the window opened."""
        self.meter.restart()
        if self.learn:
            vars(self.agent).clear()
            vars(self.agent).update(self._copied(self._at_start))
        self._start_run()
        for name, value in self._turned.items():
            super().turn(name, value)
        self.explanation, self._planned, self._returns = [], [], Returns(self.tally)

    def redraw(self, grid: Grid) -> None:
        super().redraw(grid)
        self._shown = self._show()

    def turn(self, name: str, value: float) -> None:
        super().turn(name, value)
        self._turned[name] = value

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
            while self.tally.steps < goal - 1 and self.tally.length < episode:
                self._measure_if_due()
                self.runner.advance(min(goal - 1, self.meter.due if self.learn else goal), episode)
            self.runner.engine = "python"
            if self.finished:  # The budget ran out on a step that nobody listened to.
                self.explanation, self._planned = ["Finished."], []
        while self.tally.steps < goal and self.tally.length < episode:
            self._measure_if_due()
            self._explained_step()

    def _measure_if_due(self) -> None:
        if self.learn and self.tally.steps >= self.meter.due:
            self.meter.take(self.tally.steps)
            self._returns.note()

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
        self._was_driven = True
        python.chooser = lambda: self.actions.decode(action)
        if isinstance(self.agent, Agent):
            python.updater = partial(demonstrate, self.agent)
        try:
            self.advance(1)
        finally:
            python.chooser = python.updater = None
        self.idle()
        return True

    def refresh(self, wait: bool) -> None:
        self.meter.refresh(self.tally.steps, wait)
        self._returns.note()

    def status(self) -> str:
        parts = [f"episode {self.tally.length:,}", f"step {self.tally.steps:,}"]
        if horizon := horizon_of(self.agent):
            parts.append(f"values at time {self._time} of {horizon}")
        if self.meter.points and not np.isnan(gap := self.meter.points[-1][1]):
            name = "error" if self.learner.evaluates_policy else "gap"
            then = self.meter.points[-1][0]
            when = f" at step {then:,}" * (self.learn and self.tally.steps > 1.25 * then + 100)
            parts.append(f"{name} {number(gap, 3).replace('∞', '∞ (never ends)')}{when}")
        parts += [f"{dial.symbol} {number(dial.value, 3)}" for dial in self.dials().values()]
        return "   ".join(parts)

    def curves(self) -> dict[tuple[str, str], Curve]:
        is_maze = self.world is not None and self.world.grid.pays_only_at_the_goal
        curves = self._returns.chart(all_alike=is_maze and not self.learner.evaluates_policy)
        if self.learn and (points := self.meter.points):
            steps, gaps = np.transpose(points)
            curves[self.meter.title, "step"] = Curve(gaps, steps, from_zero=True, is_sampled=True)
        return curves

    def tables(self) -> Tables:
        learned, model = self._learned(), self.meter.model
        q = learned.q
        if self._was_driven and q is not None and learned.visits is not None:
            # Driving holds the untried actions just below the tried ones, which is no estimate.
            q = np.where(learned.visits == 0, np.nan, q)
        return Tables(
            v=learned.v,
            q=q,
            greedy=None if learned.greedy is None else likeliest_actions(learned.greedy),
            visits=None if learned.visits is None else learned.visits.sum(axis=1),
            truth=None if learned.v is None else self.meter.truth_by_row(len(learned.v)),
            traces=learned.traces or {},
            planned=[(u.state, u.action) for u in self._planned if u.action is not None],
            state=self._row_of(self.runner.python.obs),
            model=model if model and model.is_by_observation else None,
        )

    def close(self) -> History:
        with self._cleanup:
            return self.runner.finish()

    def dials(self) -> dict[str, Dial]:
        state = self._acting_state()
        return self.learner.tuning_dials(state) if self.learn and state is not None else {}

    @cached_property
    def overlays(self) -> set[str]:
        learned = self._learned()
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

    def _learned(self) -> Learned:
        if not self._is_live:
            return self._shown.at(self._time) if self.layout else Learned()
        learned, layout = self.learner.learned_values(), self.layout
        is_short = layout and learned.v is not None and len(learned.v) < layout.n_states
        return Learned() if is_short else learned

    @property
    def _time(self) -> int:
        """The time step whose values are shown. An agent with a horizon shows its first."""
        if self._is_live or not self._shown.policy.is_timed:
            return 0
        tally = self.tally
        steps = tally.episode_steps if tally.in_episode else tally.lengths[tally.length - 1] - 1
        return min(int(steps), (horizon_of(self.agent) or NO_LIMIT) - 1)

    def _acting_state(self) -> int | None:
        """Where the agent acts next, or after an ending, where it last acted."""
        if self._explained and not self.tally.in_episode:
            return self._row_of(self._explained.obs)
        return self._row_of(self.runner.python.obs)

    def _row_of(self, obs: Any) -> int | None:
        try:
            if (row := self.learner.row_of(obs)) is None and self.layout:
                return index_of(self.env.observation_space).encode(obs)
        except Outside:  # An episode's last observation may be anything.
            return None
        return row

    def _copied(self, attributes: dict[str, Any]) -> dict[str, Any]:
        """Copy the agent's attributes, but not the agent or the environment that they refer to."""
        shared = (self.agent, self.env, self.env.unwrapped)
        return copy.deepcopy(attributes, {id(thing): thing for thing in shared})

    def _compile(self, job: Any) -> None:
        with suppress(NotCompilableError):
            job()
            self._is_compiled = True

    def _explained_step(self) -> None:
        python, steps = self.runner.python, []
        python.on_step = lambda *step: steps.append(step)
        try:
            with self.learner._noting_updates() as updates:
                self.runner.advance(self.tally.steps + 1)
        finally:
            python.on_step = None
        step = Transition._make([*steps[0], not self.tally.in_episode])
        self.explanation = self._explainer.lines(step, updates)
        self._explained = step
        real_updates = self.learner.update_formula.real_updates
        self._planned = [] if real_updates is None else updates[real_updates:]


def tell_apart(one: AgentLane, other: AgentLane) -> None:
    """Add to the names of two agents of one class the settings in which they differ."""
    if one.name == other.name and isinstance(one.agent, Agent) and isinstance(other.agent, Agent):
        mine, theirs = shown_settings(one.agent), shown_settings(other.agent)
        for lane, own, rival in ((one, mine, theirs), (other, theirs, mine)):
            differing = {name: x for name, x in own.items() if x != rival.get(name)}
            lane.name = with_settings(lane.name, differing)
