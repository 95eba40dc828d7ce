"""The same loop on a model of the environment, in machine code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv

from tabgym.agents import Agent
from tabgym.compiler import Program, Stopped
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
from tabgym.training.compiled_loop import World, play, require_shapes
from tabgym.training.history import Tally
from tabgym.training.python_engine import PythonEngine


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
        require_shapes(agent)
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
