"""The one measure by which all the agents of a study are graded."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tabgym.agents import Agent
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.grading.grader import Grader
from tabgym.mdp import MDP
from tabgym.mdp.simulator import acting_pairs
from tabgym.planning import solve
from tabgym.planning.methods.backward_induction import (
    backward_induction,
    earned_within,
)
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Floats, Ints
from tabgym.support.messages import Keyword, Message

MAX_LOSSES = 100_000_000
FIRST_SWEEPS = 1000


class Yardstick(NamedTuple):
    """The return at discount `gamma` within `horizon` steps, or with no γ the average reward."""

    gamma: float | None
    horizon: int | None = None

    @classmethod
    def for_agents(cls, agents: Sequence[Any], mdp: MDP) -> "Yardstick":
        """Choose the measure for a world with no time limit: that of the most far-sighted agent.

        If no agent has a γ, it is the total reward, or the average where that is unbounded.
        """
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
            gap = self._optimum - earned_within(self.mdp, steps, self.grader.gamma, table)
            self._last = table, 0.0 if gap <= TIE * abs(self._optimum) else gap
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
        self.require_room_for_losses()
        return np.array([self._losses_of(v, q, 0.0) for v, q in self._until_settled(self.horizon)])

    def require_room_for_losses(self) -> None:
        """Refuse a horizon whose `losses` would be too large, without storing any of them."""
        most = MAX_LOSSES // self.mdp.legal.size
        if not self.horizon or self.horizon <= most:
            return
        if self._never_settles() or sum(1 for _ in self._until_settled(most + 1)) > most:
            raise ValueError(
                Message(
                    f"regret within {self.horizon:,} steps is past the limit of "
                    f"{MAX_LOSSES:,} values: shorten the time limit, or pass ",
                    Keyword("criterion", "discounted"),
                )
            )

    def _until_settled(self, horizon: int) -> Iterator[tuple[Floats, Floats]]:
        """V* and Q* with 1, 2, ... steps to go, until one more step changes nothing."""
        before = np.zeros(self.mdp.n_states)
        for v, q in backward_induction(self.mdp, horizon, self.grader.gamma):
            yield v, q
            if np.array_equal(v, before):
                return
            before = v

    def _never_settles(self) -> bool:
        """Whether the first sweeps already show that the total reward grows or falls for ever.

        Where no episode ends, a sweep that moves every value the same way is followed by another.
        """
        if self.grader.gamma != 1 or self.mdp.outcomes.terminated.any():
            return False
        changes = (
            v - before for (before, _), (v, _) in pairwise(self._until_settled(FIRST_SWEEPS))
        )
        return any((change > TIE).all() or (change < -TIE).all() for change in changes)

    @cached_property
    def _optimum(self) -> float:
        return earned_within(self.mdp, self.horizon or 0, self.grader.gamma)

    def _losses_of(self, v: Floats, q: Floats, noise: float) -> Floats:
        with np.errstate(invalid="ignore"):
            losses = v[:, None] - q.ravel()[self._acting].reshape(q.shape)
        is_tied = losses <= noise + TIE * np.abs(v[:, None])
        return np.where(is_tied, 0.0, losses)[: self.mdp.states.size]

    @cached_property
    def _acting(self) -> Ints:
        return acting_pairs(self.mdp)
