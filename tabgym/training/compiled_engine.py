"""The same loop on a model of the environment, in machine code."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property

import numpy as np

from tabgym.adapters.base import Adapter
from tabgym.adapters.derived import DerivedAdapter
from tabgym.adapters.recognition import adapter_for
from tabgym.agents import Agent
from tabgym.agents.parts.trajectory import Trajectory
from tabgym.compiler import Call, Program, Stopped, is_unchecked, run_kernel
from tabgym.derivation.dynamics import GraphDynamics
from tabgym.errors import NoModelError, NotCompilableError
from tabgym.mdp import Model
from tabgym.mdp.dynamics import Dynamics
from tabgym.mdp.simulator import Simulator
from tabgym.spaces import GrowingIndex
from tabgym.support.messages import Keyword, Message
from tabgym.training.compiled_loop import buffers_of, play, require_shapes
from tabgym.training.growing_rows import GrowingRows
from tabgym.training.python_engine import PythonEngine
from tabgym.training.tally import Tally

# An open episode with fewer steps to learn from is as quick to close in Python.
LONG_EPISODE = 10_000
NEEDS_DERIVING = Message(
    "the environment's own code may have side effects, so every step is run; ",
    Keyword("engine", "compiled"),
    " trains on a model derived from it instead",
)


class NeedsPython(Exception):
    """Only Python can play step number `step` or the next. All since `running` has been undone."""

    def __init__(self, step: int, place: str) -> None:
        super().__init__(f"near step {step:,}, compiled code left a step to Python ({place})")
        self.step = step


class CompiledEngine:
    """Takes over from a `PythonEngine` at any step, and hands back to it."""

    def __init__(self, python: PythonEngine, traceable: bool) -> None:
        self._python, self._traceable = python, traceable
        self._growing: GrowingRows | None = None

    @cached_property
    def _adapter(self) -> Adapter:
        python = self._python
        return adapter_for(
            python.env, python.reset_options, python.use_mask, trusts_subclasses=False
        )

    @property
    def is_derived(self) -> bool:
        """Whether the model would have to come from the environment's own code."""
        return isinstance(self._adapter, DerivedAdapter)

    @property
    def model(self) -> Model:
        """The model that compiled code plays on, as it is at present."""
        return self._adapter.present_model()

    def require_compilable_env(self, may_derive: bool) -> None:
        """Raise NotCompilableError unless a model can stand in for every step."""
        if self.is_derived and not may_derive:
            raise NotCompilableError(NEEDS_DERIVING)
        try:
            self._adapter.require_compilable()
        except NoModelError as error:
            raise NotCompilableError(str(error)) from None

    def prepare(self, agent: Agent, tally: Tally) -> Callable[[], None]:
        """Return a job that compiles the loop, and may run in another thread."""
        with self._program(agent, self.take_over(tally), tally, True) as program:
            return program.load

    @contextmanager
    def running(self, agent: Agent, tally: Tally, learning: bool) -> Iterator[Call]:
        """Give `play(last_step, last_episode)`. Objects are up to date again on exit."""
        require_shapes(agent)
        world = self.take_over(tally)
        with (
            self._rows(agent, world, learning),
            self._program(agent, world, tally, learning) as program,
        ):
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
                    self.hand_back(tally)

    def end_episode(self, agent: Agent) -> None:
        """Close an agent's open episode, in machine code if it has much left to learn from."""
        steps = sum(part.length for part in agent.parts() if isinstance(part, Trajectory))
        if steps < LONG_EPISODE or agent._from_file:  # A file's indices need checks.
            agent.end_episode()
        else:
            require_shapes(agent)
            run_kernel(type(agent).end_episode, agent, work=steps)

    def take_over(self, tally: Tally) -> Dynamics:
        """Return dynamics that are where Python left off."""
        steps = tally.episode_steps if tally.in_episode else None
        return self._adapter.take_over(self._python.obs, steps)

    def _rows(self, agent: Agent, world: Dynamics, learning: bool) -> AbstractContextManager[None]:
        if not (isinstance(agent._state_index, GrowingIndex) and isinstance(world, GraphDynamics)):
            return nullcontext()
        if self._growing is None or self._growing.agent is not agent:
            self._growing = GrowingRows(agent, self._adapter.model().states, world)
        return self._growing.numbering(learning)

    @contextmanager
    def _program(
        self, agent: Agent, world: Dynamics, tally: Tally, learning: bool
    ) -> Iterator[Program]:
        masked = self._python.use_mask and world.has_masks
        if masked:
            agent._is_masked = True
        with agent._masking.skipping_checks(is_unchecked(type(agent)) and not masked):
            is_steady = masked and isinstance(world, Simulator) and not world.hides_states
            told = np.zeros(agent.n_states * is_steady, bool)
            arguments = agent, world, tally, buffers_of(agent), told, learning, masked, 0, 0
            yield Program(play, *arguments, checked=agent._from_file, traceable=self._traceable)

    def hand_back(self, tally: Tally) -> None:
        """Let Python go on from where those dynamics are."""
        python = self._python
        python.obs, mask = self._adapter.hand_back(tally.episode_steps)
        python.mask = mask if python.use_mask else None
