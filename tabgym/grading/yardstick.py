"""The one measure by which all the agents of a study are graded."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tabgym.agents import Agent
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.grading.grader import ROUNDING, Grader
from tabgym.mdp import MDP
from tabgym.mdp.simulator import acting_pairs
from tabgym.planning import solve
from tabgym.planning.methods.backward_induction import backward_induction, final_values
from tabgym.planning.solution import start_value
from tabgym.support.arrays import Floats

MAX_LOSSES = 100_000_000


class Yardstick(NamedTuple):
    """The return at discount `gamma` within `horizon` steps, or with no γ the average reward."""

    gamma: float | None
    horizon: int | None = None

    @classmethod
    def for_agents(cls, agents: Sequence[Any], mdp: MDP) -> "Yardstick":
        """With no time limit to go by, the most far-sighted agent sets the measure."""
        gammas = [getattr(agent, "gamma", None) for agent in agents]
        if any(isinstance(agent, Agent) and agent.gamma is None for agent in agents):
            return cls(None)
        if known := [float(gamma) for gamma in gammas if gamma is not None]:
            return cls(max(known))
        try:
            solve(mdp, 1.0)
        except (UnboundedError, ConvergenceError):
            return cls(None)
        return cls(1.0)

    def __str__(self) -> str:
        if self.gamma is None:
            return "average reward a step"
        measure = "total reward" if self.gamma == 1 else f"return at gamma={self.gamma:.10g}"
        limit = f" within {self.horizon:,} steps" if self.horizon else ", with no time limit"
        return measure + limit


class Judge:
    """Measures policies and single actions by a yardstick, on the model of a grader at its γ."""

    def __init__(self, grader: Grader, horizon: int | None) -> None:
        self.grader, self.mdp, self.horizon = grader, grader.mdp, horizon
        self._last: tuple[Floats, float] | None = None

    def gap(self, agent: Any) -> float:
        """The optimum, which may depend on the time left, minus what the greedy policy earns."""
        if not self.horizon:
            return self.grader.gap(agent)
        table = self.grader.suited_to(agent).policy_of(agent)
        steps = self.horizon
        if table.ndim == 3:  # A plan for fewer steps earns nothing after them.
            table, steps = table[:steps], min(steps, len(table))
        if self._last is None or not np.array_equal(table, self._last[0]):
            gap = self._optimum - self._earned(steps, table)
            self._last = table, 0.0 if gap <= ROUNDING * abs(self._optimum) else gap
        return self._last[1]

    @cached_property
    def losses(self) -> Floats:
        """V* − Q* by (steps left after this one, state, action), and 0 for an optimal action.

        The last table holds for all longer times too, so with no horizon there is just one.
        """
        if not self.horizon:
            optimal = self.grader.optimal
            noise = 2 * optimal.error_bound if np.isfinite(optimal.error_bound) else 0.0
            return self._losses_of(optimal.v, optimal.q, noise)[None]
        tables: list[Floats] = []
        before = np.zeros(self.mdp.n_states)
        for v, q in backward_induction(self.mdp, self.horizon, self.grader.gamma):
            tables.append(self._losses_of(v, q, 0.0))
            if np.array_equal(v, before):
                break
            if len(tables) * q.size > MAX_LOSSES:
                raise ValueError(
                    f"regret within {self.horizon:,} steps is past the limit of {MAX_LOSSES:,} "
                    'values: shorten the time limit, or pass criterion="discounted"'
                )
            before = v
        return np.array(tables)

    @cached_property
    def _optimum(self) -> float:
        return self._earned(self.horizon or 0, None)

    def _earned(self, horizon: int, table: Floats | None) -> float:
        return start_value(self.mdp, final_values(self.mdp, horizon, self.grader.gamma, table)[0])

    def _losses_of(self, v: Floats, q: Floats, noise: float) -> Floats:
        with np.errstate(invalid="ignore"):
            losses = v[:, None] - q.ravel()[self._acting].reshape(q.shape)
        is_tied = losses <= noise + ROUNDING * np.abs(v[:, None])
        return np.where(is_tied, 0.0, losses)[: self.mdp.states.size]

    @cached_property
    def _acting(self) -> Any:
        return acting_pairs(self.mdp)
