"""Choose an engine and drive it in short bursts."""

import copy
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import Env

from tabgym.adapters.wrappers import episode_limit, layers, time_limit
from tabgym.agents import Agent
from tabgym.agents.reports.learner import as_learner
from tabgym.compiler import TimeInPython, is_unchecked
from tabgym.compiler.availability import can_compile, obstacle, warn_once
from tabgym.errors import CompilerFault, NotCompilableError
from tabgym.mdp.env import MDPEnv, keeping_problem
from tabgym.policies.door import horizon_of, owner_of
from tabgym.spaces.description import is_continuous
from tabgym.spaces.observations import as_it_is
from tabgym.support import checks
from tabgym.support.interrupts import Interrupts, catching_interrupts
from tabgym.support.rng import checked_seed
from tabgym.training.agent_checks import require_agent, require_finite
from tabgym.training.compiled_engine import CompiledEngine, NeedsPython
from tabgym.training.compiled_loop import require_compilable_agent
from tabgym.training.fixed_policy import FixedPolicy
from tabgym.training.history import History
from tabgym.training.python_engine import PythonEngine
from tabgym.training.tally import NO_LIMIT, Tally

ENGINES = ("auto", "python", "compiled")
BURST_SECONDS = 0.02
PYTHON_STEP_SECONDS = 1e-5


class Runner:
    """Plays runs on one environment: `start`, `advance` as often as wanted, then `finish`.

    Both engines give the same bits, so "auto" is free to begin in Python and to switch once the
    job has proved long enough to be worth compiling.

    Attributes:
        env_refusal: Why the compiled engine cannot stand in for this environment, or None.
        why_python: Why it cannot play the current run, or None.
        tally: The steps, episodes and rewards of the current run.
        learner: The agent, behind the interface that every agent of ours has.
        cap: The number of steps after which an episode is cut off.
    """

    def __init__(
        self,
        env: Env,
        engine: str = "auto",
        use_mask: bool = True,
        reset_options: dict[str, Any] | None = None,
    ) -> None:
        refuse_autoreset(env)
        self.env, self.engine = env, checks.choice("engine", engine, ENGINES)
        self.python = PythonEngine(env, checks.flag("use_mask", use_mask), reset_options)
        self.compiled = CompiledEngine(self.python, traceable=engine != "compiled")
        self._reset_options = reset_options
        self.env_refusal = _refusal(self.compiled.require_compilable_env, engine == "compiled")
        self._time_limit = time_limit(env)
        self._burst_steps = {"python": 1, "compiled": 16}

    def start(
        self, agent: Any, seed: int | None, learning: bool = True, cap: int | None = None
    ) -> None:
        """Reset the environment for a new run, whose episodes are cut off after `cap` steps."""
        agent = agent if learning else owner_of(agent)
        require_agent(agent, self.env, learning)
        self.learner, self.learning = as_learner(agent, self.env), learning
        horizon = None if learning else horizon_of(agent)
        self.cap = min(cap or NO_LIMIT, horizon or NO_LIMIT)
        self._fixed: FixedPolicy | None = None
        if not (learning or isinstance(agent, Agent) or is_continuous(self.env.action_space)):
            self._fixed = FixedPolicy(agent, self.env, self.python.use_mask, seed, cap)
            agent = self._fixed.follower
        self.agent, self.why_python = agent, self.env_refusal
        if not (self.why_python or self._fixed):
            is_derived = self.compiled.is_derived
            self.why_python = _refusal(require_compilable_agent, agent, self.env, is_derived)
        if self.why_python and self.engine == "compiled":
            raise NotCompilableError(f"the compiled engine cannot run: {self.why_python}")
        self.ran_compiled = False
        # The steps that compiled code has left to Python, and why it first did.
        self._in_python = range(0)
        self._handover: str | None = None
        self.time_in_python = TimeInPython(type(agent), type(self.env.unwrapped))
        # An unknown wrapper may take several inner steps at a time, or hide the time limit.
        known_limit = NO_LIMIT if self.env_refusal else episode_limit(self.env) or NO_LIMIT
        self.tally = Tally(min(self.cap, known_limit))
        self.python.copy_object = copy.deepcopy if isinstance(agent, Agent) else as_it_is
        self.python.reset_options = self._options_for(agent) if learning else self._reset_options
        with nullcontext() if learning else keeping_problem(self.env):
            self.python.begin_episode(self.tally, checked_seed(seed))
        if self._fixed and self.engine == "auto" and not self.why_python:
            self._fixed.watch()
        if learning and isinstance(agent, Agent):
            agent.end_episode()
            if agent._is_masked:  # An edit of `q` may have written over a masked entry.
                agent._follow_masks()

    def default_cap(self, least: int) -> int:
        """A number of steps that no episode which is going to end should need."""
        states = self.env.observation_space
        size = int(states.n) if isinstance(states, gym.spaces.Discrete) else 0
        return max(least, 10 * min(size, 10**6), (self._time_limit or 0) + 1)

    def advance(
        self,
        steps: int | None = None,
        episodes: int | None = None,
        report: Callable[[], None] = lambda: None,
    ) -> None:
        """Play until the run has so many steps or episodes in all."""
        tally = self.tally
        last_step = NO_LIMIT if steps is None else steps
        last_episode = NO_LIMIT if episodes is None else episodes
        least_steps = min(last_step - tally.steps, last_episode - tally.length)
        self.expect(least_steps)
        # NumPy's warnings are off, as compiled code gives none. Divergence is an error in both.
        with catching_interrupts() as interrupts, np.errstate(all="ignore"):
            while tally.steps < last_step and tally.length < last_episode:
                play = self._play_compiled if self.wants_compiled() else self._play_python
                play(last_step, last_episode, interrupts)
                interrupts.release()
                report()
                if tally.length and not self.learning:  # Later episodes will be like these.
                    to_come = (last_episode - tally.length) * tally.steps // tally.length
                    self.expect(min(last_step - tally.steps, to_come))

    def expect(self, steps: int) -> None:
        """Compile at once if at least this many steps are to come."""
        seconds = steps * PYTHON_STEP_SECONDS
        if self.engine == "auto" and self.time_in_python.should_compile(seconds):
            self.time_in_python.compile_from_now_on()

    def finish(self, is_reused: bool = False) -> History:
        """Abandon any unfinished episode, and return the finished ones.

        Say if the tally `is_reused`, as its rows are then written again.
        """
        if self.learning:
            self.abandon_episode()
            require_finite(self.agent)
        tally = self.tally
        returns, lengths, terminated = tally.finished(is_reused)
        # An episode that reaches a known time limit was ended by the environment, not by the cap.
        is_limit_known = not (self.env_refusal or self.compiled.is_derived)
        may_cut = self.cap < (self._time_limit or NO_LIMIT) or not is_limit_known
        cut_off = int(np.count_nonzero(~terminated & (lengths == self.cap))) if may_cut else 0
        engine = "compiled" if self.ran_compiled else "python"
        why_python = self.why_python or self._handover
        return History(returns, lengths, terminated, cut_off, tally.steps, engine, why_python)

    def wants_compiled(self) -> bool:
        """Whether the next step is for the compiled engine."""
        if self.why_python or self.tally.steps in self._in_python:
            return False
        if self.engine == "auto" and self.time_in_python.should_compile():
            if self._fixed and not self._fixed.is_worth_asking(self.compiled, self.tally):
                return False
            self.why_python = None if can_compile() else obstacle()
            return not self.why_python
        return self.engine == "compiled"

    def _play_compiled(self, last_step: int, last_episode: int, interrupts: Interrupts) -> None:
        """Play a few bursts, or until a buffer is full or a step needs Python."""
        tally, agent = self.tally, self.agent
        if tally.is_full():
            tally.grow()
        if tally.steps < self._in_python.start:
            last_step = min(last_step, self._in_python.start)
        began = time.perf_counter()
        try:
            with (
                self._fixed.running(self.compiled, tally)
                if self._fixed
                else self.compiled.running(agent, tally, self.learning)
            ) as play:
                interrupts.held = self.ran_compiled = True
                # Checked code first copies its tables, which must not take most of the time.
                setup, began = time.perf_counter() - began, time.perf_counter()
                seconds = max(2 * BURST_SECONDS, min(4 * setup, 10 * BURST_SECONDS))
                self.play_bursts(play, last_step, last_episode, began + seconds)
        except NeedsPython as need:
            # Python goes on for as long as was lost, so that frequent stops cost little.
            lost = int((time.perf_counter() - began) / PYTHON_STEP_SECONDS)
            self._in_python = range(max(need.step - 1, tally.steps), need.step + 1 + lost)
            self._handover = self._handover or str(need)
        except NotCompilableError as error:
            if self.engine == "compiled" and not self.ran_compiled:
                raise NotCompilableError(f"the compiled engine cannot run: {error}") from None
            if isinstance(error, CompilerFault):
                warn_once(str(error))
            self.why_python = str(error)

    def play_bursts(
        self, play: Callable[[int, int], int], last_step: int, last_episode: int, until: float
    ) -> None:
        """Call `play` until it stops short or the clock reaches `until`."""
        steps = self.tally.steps
        while steps < last_step and time.perf_counter() < until:
            goal = min(last_step, steps + self._burst_steps["compiled"])
            began = time.perf_counter()
            reached = play(goal, last_episode)
            self._pace("compiled", reached - steps, time.perf_counter() - began)
            if (steps := reached) < goal:
                break

    def _play_python(self, last_step: int, last_episode: int, interrupts: Interrupts) -> None:
        interrupts.held = True
        steps, began = self.tally.steps, time.perf_counter()
        goal = min(last_step, steps + self._burst_steps["python"])
        if steps in self._in_python:
            goal = min(goal, self._in_python.stop)
        is_ours = is_unchecked(type(self.agent))
        is_blind = isinstance(self.agent, Agent) and not self.python.use_mask
        with (
            self.agent._masking.skipping_checks(True) if is_ours else nullcontext(),
            self.agent._blind_to_masks() if is_blind else nullcontext(),
        ):
            self.python.play(self.agent, self.tally, self.learning, goal, last_episode)
        seconds = time.perf_counter() - began
        self.time_in_python.add(seconds)
        self._pace("python", self.tally.steps - steps, seconds)

    def _pace(self, engine: str, steps: int, seconds: float) -> None:
        """Size the next burst from this one. It grows gradually, as later steps may cost more."""
        fitting = int(steps * BURST_SECONDS / max(seconds, 1e-9))
        if steps:
            self._burst_steps[engine] = max(1, min(fitting, 8 * self._burst_steps[engine]))

    def abandon_episode(self) -> None:
        """Tell the agent that an unfinished episode is over, without counting it."""
        if self.tally.episode_steps:
            self.tally.episode_steps = 0
            with np.errstate(all="ignore"):
                if self.ran_compiled and not self.why_python:
                    self.compiled.end_episode(self.agent)
                else:
                    self.learner.end_episode()

    def _options_for(self, agent: Any) -> dict[str, Any] | None:
        """The options of `reset`, which ask for exploring starts if the agent relies on them."""
        if not self.learner.exploring_starts or self._reset_options is not None:
            return self._reset_options
        core = self.env.unwrapped
        if isinstance(core, MDPEnv):
            return {"exploring_starts": True}
        if hasattr(core, "initial_state_distrib") and getattr(agent, "epsilon", None) == 0:
            raise ValueError(
                f"{type(core).__name__} cannot start in any state, so exploring starts alone would "
                "not explore it: give an epsilon, or train on MDP.from_env(env).to_env()"
            )
        return None


def refuse_autoreset(env: Env) -> None:
    """Refuse an environment that starts its own episodes."""
    if any(isinstance(layer, gym.wrappers.Autoreset) for layer in layers(env)):
        raise ValueError(
            "the Autoreset wrapper reports a false step from the end of an episode to the "
            "next start: remove it, as tabgym resets the environment itself"
        )


def _refusal(require: Callable[..., None], *arguments: Any) -> str | None:
    """The reason that `require` gives for not compiling, or None."""
    try:
        require(*arguments)
    except NotCompilableError as error:
        return str(error)
    return None
