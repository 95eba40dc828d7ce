"""The same loop on a model of the environment, in machine code."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv

from tabgym.agents import Agent
from tabgym.compiler import Program, Stopped, unchecked
from tabgym.errors import NoModelError, NotCompilableError
from tabgym.mdp import MDPEnv
from tabgym.mdp.blackjack import Cards, CardTable
from tabgym.mdp.recognition import (
    INERT,
    KNOWN,
    advisory_masks,
    layers,
    model_of,
    require_known_dynamics,
)
from tabgym.mdp.simulator import Simulator
from tabgym.spaces import GrowingIndex, describe
from tabgym.training.history import Tally
from tabgym.training.python_engine import PythonEngine

World = Simulator | CardTable


@unchecked
def play(
    agent: Agent,
    world: World,
    tally: Tally,
    learning: bool,
    masked: bool,
    last_step: int,
    last_episode: int,
) -> int:
    """Play until the tally reaches either count or a buffer is full. Return its steps."""
    while tally.steps < last_step and tally.length < last_episode and not agent.is_full():
        if not tally.in_episode:
            if tally.is_full():
                break
            world.reset()
            tally.in_episode = True
        state = world.observation()
        if masked:
            _remember_mask(agent, world, state)
        action = operator.index(agent.choose(state) if learning else agent.exploit(state))
        if not 0 <= action < agent.n_actions:
            raise IndexError("the agent chose an action outside its space")
        reward, terminated = world.step(action)
        reward, terminated = float(reward), bool(terminated)  # As `update` hands them on.
        truncated = tally.count_step(reward)
        if learning:
            next_state = world.observation()
            if masked and not terminated:
                _remember_mask(agent, world, next_state)
            agent.observe(state, action, reward, next_state, terminated, truncated)
        if terminated or truncated:
            tally.count_episode(terminated)
    return tally.steps


@unchecked
def _remember_mask(agent: Agent, world: World, state: int) -> None:
    for action in range(agent.n_actions):
        agent.legal[state, action] = world.allows(action)


def require_compilable_env(env: gym.Env[Any, Any]) -> None:
    """Raise NotCompilableError unless a model can stand in for every step of `env`."""
    try:
        require_known_dynamics(env)
    except NoModelError as error:
        raise NotCompilableError(str(error)) from None
    *wrapping, core = layers(env)
    for wrapper in wrapping:
        if type(wrapper) not in INERT:
            raise NotCompilableError(f"the {type(wrapper).__name__} wrapper needs real steps")
    if type(core) not in KNOWN and not type(core).__module__.startswith("tabgym."):
        raise NotCompilableError(f"{type(core).__name__} is a subclass that may behave differently")
    if core.render_mode == "human":
        raise NotCompilableError('render_mode="human" needs real steps')


def require_compilable_agent(agent: Any, env: gym.Env[Any, Any]) -> None:
    """Raise NotCompilableError unless `act` and `update` do nothing that `play` leaves out."""
    name = type(agent).__name__
    if not isinstance(agent, Agent):
        raise NotCompilableError(f"{name} is not a subclass of tabgym's Control or Prediction")
    for method, original in _INTERFACE.items():
        # Not through vars(agent), which makes every later attribute access slower.
        if getattr(getattr(agent, method), "__func__", None) is not original:
            raise NotCompilableError(f"{name} overrides {method}")
    if type(agent).learn is Agent.learn:
        raise NotCompilableError(f"{name} must define learn")
    if isinstance(agent.states, GrowingIndex):
        raise NotCompilableError("the agent's table grows")
    spaces = (
        (agent.observation_space, env.observation_space),
        (agent.action_space, env.action_space),
    )
    if any(mine is not theirs and describe(mine) != describe(theirs) for mine, theirs in spaces):
        raise NotCompilableError("the agent and the environment order a Dict's keys differently")


_INTERFACE = {name: vars(Agent)[name] for name in ("act", "update", "state_of")}


class NeedsPython(Exception):
    """Only Python can play step number `step` or the next. All since `running` has been undone."""

    def __init__(self, step: int, place: str) -> None:
        super().__init__(f"near step {step:,}, compiled code left a step to Python ({place})")
        self.step = step


class CompiledEngine:
    """Takes over from a `PythonEngine` at any step, and hands back to it."""

    def __init__(self, python: PythonEngine) -> None:
        self._python = python
        self._core: Any = python.env.unwrapped
        self._wrappers: list[Any] = [
            w for w in layers(python.env) if isinstance(w, gym.wrappers.TimeLimit)
        ]
        self._copy: Simulator | None = None

    def prepare(self, agent: Agent, tally: Tally) -> Callable[[], None]:
        """Return a job that compiles the loop, and may run in another thread."""
        with self._program(agent, self._world(), tally, True) as program:
            return program.load

    @contextmanager
    def running(
        self, agent: Agent, tally: Tally, learning: bool
    ) -> Iterator[Callable[[int, int], int]]:
        """Give `play(last_step, last_episode)`. Objects are up to date again on exit."""
        _require_shapes(agent)
        world = self._world()
        with self._program(agent, world, tally, learning) as program:
            began = tally.steps
            try:
                with program.bound() as call:
                    yield call
            except Stopped as stop:
                step = tally.steps
                stop.undo()
                raise NeedsPython(step, stop.place) from None
            finally:
                if tally.steps > began:
                    self._hand_back(world, tally)

    @contextmanager
    def _program(
        self, agent: Agent, world: World, tally: Tally, learning: bool
    ) -> Iterator[Program]:
        masked = self._python.use_mask and world.has_masks
        with agent.skipping_masks(unless=masked):
            yield Program(
                play, agent, world, tally, learning, masked, 0, 0, checked=agent.from_file
            )

    def _world(self) -> World:
        """A simulator in the state that the environment is in."""
        core = self._core
        world: World
        if isinstance(core, MDPEnv):
            world = core.simulator
        elif isinstance(core, BlackjackEnv):
            world = CardTable(bool(core.sab), bool(core.natural))
            world.player, world.dealer = Cards(core.player), Cards(core.dealer)
        else:
            world = self._copy = self._copy or _simulator_of(core)
            world.state = int(core.s)
        world.rng = core.np_random
        return world

    def _hand_back(self, world: World, tally: Tally) -> None:
        core, python = self._core, self._python
        for wrapper in self._wrappers:
            wrapper._elapsed_steps = tally.episode_steps
        if isinstance(world, CardTable):
            core.player, core.dealer = world.player.listed(), world.dealer.listed()
            shown = core.dealer[0]
            core.dealer_top_card_value_str = {1: "A", 10: "K"}.get(shown, str(shown))
            python.obs = core._get_obs()
            return
        core.s = world.state
        python.obs = world.state
        if isinstance(core, MDPEnv):
            python.obs = core.mdp.states.decode(world.observation())
        if world.has_masks and python.use_mask:
            python.mask = world.masks[world.state].astype(np.int8)


def _simulator_of(core: gym.Env[Any, Any]) -> Simulator:
    try:
        return Simulator([model_of(core)], masks=advisory_masks(core))
    except ValueError as error:
        raise NotCompilableError(f"the environment's P is not a valid model: {error}") from None


def _require_shapes(agent: Agent) -> None:
    """Unchecked code trusts the shapes, and users may assign tables of their own."""
    rows, columns = agent.states.size, agent.actions.size
    if (agent.n_states, agent.n_actions) != (rows, columns):
        raise ValueError("the agent's n_states and n_actions no longer match its spaces")
    for name, table in agent.per_state_arrays().items():
        if np.shape(table)[:2] not in ((rows,), (rows, columns)):
            raise ValueError(
                f"agent.{name} has shape {np.shape(table)}, but there are {rows} states and "
                f"{columns} actions"
            )
