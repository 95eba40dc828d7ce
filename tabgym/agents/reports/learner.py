"""How grading, the window and experiments see any agent."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import Env

from tabgym.agents.parts.update_log import Update
from tabgym.policies.action_values import own_values
from tabgym.policies.scene import Scene
from tabgym.policies.tables import normalised
from tabgym.spaces import index_of
from tabgym.support.aliases import Floats, Ints


class Learned(NamedTuple):
    """What an agent has learned, with a row for each state. None where it has no such thing.

    Attributes:
        q: Action values, which are NaN for the actions that a mask forbids.
        greedy: The probability of each action under `act(greedy=True)`.
        traces: The strength of each state's eligibility trace, from 0 to 1.
    """

    v: Floats | None = None
    q: Floats | None = None
    greedy: Floats | None = None
    visits: Ints | None = None
    traces: dict[int, float] | None = None


class Formula(NamedTuple):
    """How an agent's updates are written out.

    Attributes:
        target: What a value moves toward.
        step: What scales the error.
        waiting: Why a step may make no update.
        real_updates: For an agent that plans, how many of a step's updates come before planning.
    """

    target: str = "target"
    step: str = "α"
    waiting: str = ""
    real_updates: int | None = None


AWAITING_RETURN = "The step is stored until its return is known."


class Dial(NamedTuple):
    """A setting that can be changed while an agent learns, and its present value.

    `set` raises ValueError, and changes nothing, if the agent cannot take the value.
    """

    symbol: str
    value: float
    highest: float
    set: Callable[[float], None]


class Learner:
    """What grading, the window and experiments may ask of any agent.

    Attributes:
        gamma: The discount, or None if it has none.
        exploring_starts: Whether its episodes should start in random states.
        evaluates_policy: Whether it learns the values of a given policy, and does not seek the
            best.
        off_policy: Whether it learns rightly from actions that someone else chose.
        update_formula: How the window writes out its updates.
    """

    gamma: float | None = None
    exploring_starts = evaluates_policy = off_policy = False
    update_formula = Formula()

    @property
    def policy_horizon(self) -> int | None:
        """The number of time steps, if its policy depends on the time. `policy` is the first's."""
        return None

    def row_of(self, obs: Any) -> int | None:
        """Return the row of its tables that an observation has, without adding one."""
        raise NotImplementedError

    def learned_values(self) -> Learned:
        """Return its values and policy at this moment."""
        raise NotImplementedError

    def tuning_dials(self, state: int) -> dict[str, Dial]:
        """Return the window's "alpha", "gamma" and "exploration", as they stand in this state."""
        return {}

    def end_episode(self) -> None:
        """Abandon the open episode."""

    def _noting_updates(self) -> AbstractContextManager[list[Update]]:
        """Give a list that collects the updates made meanwhile."""
        return nullcontext([])


class Outsider(Learner):
    """Any object with `act` and `update`. It is known only by the names of its attributes."""

    def __init__(self, agent: Any, env: Env) -> None:
        self._agent, self._env = agent, env
        self.off_policy = bool(getattr(agent, "off_policy", False))
        self.exploring_starts = bool(getattr(agent, "exploring_starts", False))

    @property
    def gamma(self) -> float | None:  # type: ignore[override]
        gamma = getattr(self._agent, "gamma", None)
        return None if gamma is None else float(gamma)

    def row_of(self, obs: Any) -> int | None:
        space = self._env.observation_space
        return index_of(space).encode(obs) if isinstance(space, gym.spaces.Discrete) else None

    def learned_values(self) -> Learned:
        v = getattr(self._agent, "v", None)
        v = v if isinstance(v, np.ndarray) and v.ndim == 1 else None
        if (q := own_values(self._agent, self._scene)) is None:
            return Learned(v)
        best = np.fmax.reduce(q, axis=1)
        return Learned(best if v is None else v, q, normalised(q == best[:, None]))

    @cached_property
    def _scene(self) -> Scene:
        return Scene(self._env)

    def end_episode(self) -> None:
        if hasattr(self._agent, "end_episode"):
            self._agent.end_episode()


def as_learner(agent: Any, env: Env) -> Learner:
    """The view of any object with `act` and `update` that the rest of tabgym uses."""
    return agent if isinstance(agent, Learner) else Outsider(agent, env)
