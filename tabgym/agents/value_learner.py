"""What `Control` and `Prediction` share: a step size, a discount and tables of values."""

from functools import partial
from typing import Any, ClassVar, Unpack

import numpy as np

from tabgym.agents.base import Agent, AgentOptions, Space
from tabgym.agents.protocol import Dial, Learned
from tabgym.agents.settings import set_in_constructor
from tabgym.parts.traces import Traces
from tabgym.schedules import Schedule, as_schedule, by_visits
from tabgym.support import checks
from tabgym.support.arrays import Floats


class ValueOptions(AgentOptions, total=False):
    """The keywords of `ValueLearner`."""

    alpha: float | Schedule | None
    gamma: float
    initial_value: float


class ValueLearner(Agent):
    """An agent that moves values toward targets. It also takes the keywords of `Agent`.

    Args:
        alpha: The step size: a number or a schedule. Most agents default to 1 / visits**0.6.
        gamma: The discount.
        initial_value: What the values start at. A high one makes a control agent explore.
    """

    saved_settings: ClassVar[tuple[str, ...]] = ("alpha", "gamma", "initial_value")
    default_alpha: ClassVar[float | Schedule] = by_visits()
    gamma: float

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        *,
        alpha: float | Schedule | None = None,
        gamma: float = 0.99,
        initial_value: float = 0.0,
        **options: Unpack[AgentOptions],
    ) -> None:
        self.alpha = self.default_alpha if alpha is None else alpha
        self.gamma = checks.number("gamma", gamma, 0, 1)
        self._initial_value = checks.number("initial_value", initial_value)
        super().__init__(observation_space, action_space, **options)

    @property
    def alpha(self) -> float | Schedule:
        """The step size, which may be changed at any time."""
        return self.alpha_schedule.setting()

    @alpha.setter
    def alpha(self, setting: float | Schedule) -> None:
        self.alpha_schedule = as_schedule("alpha", setting)

    @property
    def initial_value(self) -> float:
        """What the values started at."""
        return self._initial_value

    def alpha_at(self, visits: int) -> float:
        """The step size now, for a value on its `visits`-th visit."""
        return self.alpha_schedule.at(self.steps - 1 if self.steps else 0, self.episodes, visits)

    def state_visits(self, state: int) -> int:
        """How often it has acted in this state."""
        total = 0
        for action in range(self.n_actions):
            total += self.visits[state, action]
        return total

    def new_values(self, *shape: int) -> Floats:
        """A table of initial values with a row for each state."""
        shape = (self.n_states, *shape)
        # Zeros cost no memory until they are written to.
        return np.full(shape, self.initial_value) if self.initial_value else np.zeros(shape)

    def own_copy(self, name: str, table: Any) -> Any:
        """What to keep when `table` is assigned to `name`, such as a solution's for a warm start.

        Learning leaves the original alone, and starts from `initial_value` where it is not finite.
        A table that a subclass's constructor makes is its own already.
        """
        table = np.asarray(table)
        is_own = any(name in set_in_constructor(cls) for cls in type(self).__mro__)
        if is_own or table.dtype.kind != "f":
            return table
        return np.array(np.where(np.isfinite(table), table, self.initial_value), float, order="C")

    def learned_values(self) -> Learned:
        traces = [part.by_state() for part in self.parts() if isinstance(part, Traces)]
        return super().learned_values()._replace(traces=traces[0] if traces else None)

    def tuning_dials(self, state: int) -> dict[str, Dial]:
        alpha = self.alpha_at(int(self.visits[state].max()) + 1)
        return {"alpha": Dial("α", alpha, 1, partial(setattr, self, "alpha"))}
