"""Compare an agent with the optimum by calculation."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.adapters.recognition import adapter_for
from tabgym.adapters.wrappers import episode_limit
from tabgym.agents import Agent
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.grading.report import Grade
from tabgym.mdp import MDP
from tabgym.mdp.caveats import caveats_of
from tabgym.planning import Solution, solve
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.average.long_run import LongRun
from tabgym.planning.criteria.average.process import Process
from tabgym.planning.criteria.finite import MAX_HORIZON
from tabgym.planning.methods.backward_induction import earned_within, final_values
from tabgym.planning.results.policy_value import start_value
from tabgym.policies.door import as_policy, horizon_of
from tabgym.policies.scene import Scene
from tabgym.policies.tables import one_hot
from tabgym.policies.ties import TIE, is_clear
from tabgym.support import checks
from tabgym.support.aliases import Floats


class Grader:
    """Measures agents against one model, which it solves only once.

    A `table` here is a policy, as the chance of each action in each state of the model.

    Args:
        scene: The problem as a policy meets it.
        mdp: Its model.
        gamma: The discount.
        limit: The time limit of an episode, which only the scores heed.
    """

    def __init__(self, scene: Scene, mdp: MDP, gamma: float, limit: int | None = None) -> None:
        self.scene, self.mdp, self.gamma = scene, mdp, checks.number("gamma", gamma, 0, 1)
        self._by_horizon: dict[int, Grader] = {}
        self._last: tuple[Floats, Floats] | None = None
        self.limit = limit if limit and limit <= MAX_HORIZON else None

    @classmethod
    def of(
        cls, env: Env, gamma: float | None, use_mask: bool = True, mdp: MDP | None = None
    ) -> "Grader":
        """The grader for an environment. `mdp` stands in for one whose model changes.

        With no `gamma` it grades by the average reward.
        """
        mdp = mdp or MDP.from_model(adapter_for(env, use_mask=use_mask).model())
        scene, limit = Scene(env, mdp, use_mask), episode_limit(env, mdp.time_limit)
        return AverageGrader(scene, mdp, limit) if gamma is None else cls(scene, mdp, gamma, limit)

    @cached_property
    def optimal(self) -> Solution:
        """The solution of the model."""
        return solve(self.mdp, self.gamma)

    @cached_property
    def optimum(self) -> tuple[float, float]:
        """What the optimal policy earns from the start, and the size of the terms behind that.

        It is evaluated as an agent's is, so the solver's error in other states plays no part.
        """
        chain = Chain(self.mdp, one_hot(self.mdp, self.optimal.policy))
        earned = start_value(self.mdp, chain.values(self.gamma))
        return earned, start_value(self.mdp, chain.value_sizes(self.gamma))

    @cached_property
    def best_score(self) -> float:
        """The most undiscounted return that any policy expects, or NaN if there is no most."""
        if self.limit:
            return earned_within(self.mdp, self.limit)
        try:
            return (self.optimal if self.gamma == 1 else solve(self.mdp, 1.0)).start_value
        except (UnboundedError, ConvergenceError):
            return math.nan

    def suited_to(self, agent: Any) -> "Grader":
        """This grader, or one that stops at the horizon of a policy that depends on the time."""
        if not (horizon := horizon_of(agent)):
            return self
        if horizon not in self._by_horizon:
            self._by_horizon[horizon] = HorizonGrader(self, horizon)
        return self._by_horizon[horizon]

    def grade(self, agent: Any) -> Grade:
        """Work out every figure of the agent's grade."""
        if (suited := self.suited_to(agent)) is not self:
            return suited.grade(agent)
        table = self.policy_of(agent)
        values, (optimum, size) = self.values_of(table), self.optimum
        value, gap = start_value(self.mdp, values), self.shortfall(values)
        if gap == 0:  # An agent may even beat the solver's policy, by less than its tolerance.
            value = optimum = value if is_clear(value - optimum, size) else optimum
        scores = self.score_of(table), self.best_score
        return Grade(value, optimum, gap, *scores, **caveats_of(self.mdp))

    def score_of(self, table: Floats) -> float:
        """The expected undiscounted return, which rounding may not lift above the best."""
        try:
            if self.limit:
                totals, _ = final_values(self.mdp, self.limit, 1.0, table)
            elif self.gamma == 1:
                totals = self.values_of(table)
            else:
                totals = Chain(self.mdp, table).values(1.0)
        except ConvergenceError:
            return math.nan
        score, best = start_value(self.mdp, totals), self.best_score
        return best if score > best and math.isclose(score, best) else score

    def gap(self, agent: Any) -> float:
        """Work out only the gap of the agent's grade, which is quicker."""
        suited = self.suited_to(agent)
        return suited.shortfall(suited.values_of(suited.policy_of(agent)))

    def values_of(self, table: Floats) -> Floats:
        """The value of each state under a policy."""
        # A policy changes far less often than it is asked about, so the last one is kept.
        if self._last is None or not np.array_equal(table, self._last[0]):
            self._last = table, Chain(self.mdp, table).values(self.gamma)
        return self._last[1]

    def true_values(self, agent: Any) -> Floats:
        """What the agent's `v` should come to: V^π if it predicts, V* if it controls."""
        is_predicting = isinstance(agent, Agent) and agent.evaluates_policy
        suited = self.suited_to(agent)
        return suited.values_of(suited.policy_of(agent)) if is_predicting else suited.optimal.v

    def rms(self, errors: Floats) -> float:
        """The root mean square over the states that can be reached."""
        errors = errors[self.mdp.reachable]
        # Squares would overflow long before diverging values do.
        return float(np.hypot.reduce(errors / math.sqrt(len(errors)), initial=0))

    def policy_of(self, agent: Any) -> Floats:
        """The greedy policy as an (S, A) table over the model's legal actions."""
        if horizon_of(agent):
            raise ValueError("a plan for a horizon has no average reward: leave out criterion")
        return as_policy(agent, self.scene).tabulate().table

    def shortfall(self, values: Floats) -> float:
        """The gap from the start. A difference that is only rounding is none."""
        optimum, size = self.optimum
        gap = optimum - start_value(self.mdp, values)
        return 0.0 if gap <= TIE * size else gap


class HorizonGrader(Grader):
    """Grades a table for each time step. Episodes stop at the horizon."""

    def __init__(self, grader: Grader, horizon: int) -> None:
        super().__init__(grader.scene, grader.mdp, grader.gamma)
        self.horizon, self.scored_steps = horizon, min(horizon, grader.limit or horizon)

    @cached_property
    def optimal(self) -> Solution:
        return solve(self.mdp, self.gamma, horizon=self.horizon)

    @cached_property
    def optimum(self) -> tuple[float, float]:
        best = earned_within(self.mdp, self.horizon, self.gamma)
        return best, abs(best)

    @cached_property
    def best_score(self) -> float:
        return earned_within(self.mdp, self.scored_steps)

    def suited_to(self, agent: Any) -> Grader:
        return self

    def policy_of(self, agent: Any) -> Floats:
        table = as_policy(agent, self.scene, self.horizon).tabulate(self.horizon).table
        return np.broadcast_to(table, (self.horizon, *self.mdp.legal.shape))

    def values_of(self, table: Floats) -> Floats:
        return final_values(self.mdp, self.horizon, self.gamma, table)[0]

    def score_of(self, table: Floats) -> float:
        steps = self.scored_steps
        return earned_within(self.mdp, steps, 1.0, table[:steps])


class AverageGrader(Grader):
    """Grades by the gain. The scores stay those of one episode, and true values are the bias."""

    def __init__(self, scene: Scene, mdp: MDP, limit: int | None = None) -> None:
        super().__init__(scene, mdp, 1.0, limit)
        self.process, self.totals = Process.of(mdp), Grader(scene, mdp, 1.0, limit)
        self._followed: tuple[Floats, LongRun] | None = None

    @cached_property
    def optimal(self) -> Solution:
        return solve(self.mdp, criterion="average")

    @cached_property
    def best_score(self) -> float:
        return self.totals.best_score

    def suited_to(self, agent: Any) -> Grader:
        return self

    def grade(self, agent: Any) -> Grade:
        table = self.policy_of(agent)
        scores = self.totals.score_of(table), self.best_score
        return Grade(*self._gains(table), *scores, **caveats_of(self.mdp))

    def gap(self, agent: Any) -> float:
        return self._gains(self.policy_of(agent))[2]

    def values_of(self, table: Floats) -> Floats:
        return np.where(self.mdp.live, self._long_run(table).bias[:-1], 0.0)

    def _long_run(self, table: Floats) -> LongRun:
        if self._followed is None or not np.array_equal(table, self._followed[0]):
            self._followed = table, LongRun(self.process.mixing(table))
        return self._followed[1]

    def _gains(self, table: Floats) -> tuple[float, float, float]:
        """The policy's gain from the start, the optimum, and the gap unless it is only rounding."""
        long_run, optimum = self._long_run(table), self.optimal.gain or 0.0
        gap = optimum - (gain := float(long_run.gain[-1]))
        return gain, optimum, 0.0 if abs(gap) <= TIE * long_run.size[-1] else gap
