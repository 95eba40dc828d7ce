"""Measure an agent at the checkpoints of its run."""

import copy
import numbers
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from gymnasium import Env

from tabgym.adapters.recognition import adapter_for
from tabgym.agents import Agent
from tabgym.agents.bases.own_policy import rows_of
from tabgym.errors import NotCompilableError
from tabgym.experiments.experiment import PER_STEP_METRICS, Experiment
from tabgym.grading.grader import Grader
from tabgym.grading.yardstick import Judge
from tabgym.mdp import MDP
from tabgym.mdp.env import varies_with_seed
from tabgym.spaces import GrowingIndex
from tabgym.support.aliases import Array, Floats
from tabgym.training.runner import Runner


class Meter:
    """Measures the runs of one configuration, solving each world only once."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.names = [name for name in experiment.metrics if name != "reward"]
        self.judge: Judge | None = None

    def measured_run(self, runner: Runner, is_new_world: bool) -> dict[str, Floats]:
        """Play the run that `runner` has started, and return a curve for each metric."""
        experiment = self.experiment
        if experiment.yardstick and (
            not self.judge or is_new_world or varies_with_seed(runner.env)
        ):
            self._solve(runner.env)
        measures = self._measures(runner)
        curves = {name: np.empty(len(experiment.checkpoints)) for name in self.names}
        for index, checkpoint in enumerate(experiment.checkpoints):
            runner.advance(*((checkpoint, None) if experiment.steps else (None, checkpoint)))
            if checkpoint == experiment.steps:
                runner.abandon_episode()
            for name, curve in curves.items():
                curve[index] = measures[name]()
        runner.python.on_step = None
        return curves

    def _solve(self, env: Env) -> None:
        x = self.experiment
        assert x.yardstick
        model = x.model or MDP.from_model(adapter_for(env, x.reset_options, x.use_mask).model())
        self.grader_at = cache(partial(Grader.of, env, use_mask=x.use_mask, mdp=model))
        self.judge = Judge(self.grader_at(x.yardstick.gamma), x.yardstick.horizon)

    def _measures(self, runner: Runner) -> dict[str, Callable[[], float]]:
        own = self.experiment.own_metrics
        measures: dict[str, Callable[[], float]] = {
            name: partial(_own_metric, name, own[name], runner) for name in own
        }
        if self.judge:
            measures["gap"] = partial(self.judge.gap, runner.agent)
            measures["value_error"] = partial(self._value_error, runner)
            if set(self.names) & set(PER_STEP_METRICS):
                ledger = _Ledger(self.judge, runner)
                measures |= {"regret": ledger.regret, "optimal_actions": ledger.optimal_share}
        return measures

    def _value_error(self, runner: Runner) -> float:
        """Values are held against what they estimate, so here the agent's own γ counts."""
        agent, gamma, x = runner.agent, runner.learner.gamma, self.experiment
        assert x.yardstick
        if (v := runner.learner.learned_values().v) is None:
            raise TypeError(f"value_error needs values, and {type(agent).__name__} shows none")
        if x.criterion == "average" or (gamma is None and not isinstance(agent, Agent)):
            gamma = x.yardstick.gamma
        grader = self.grader_at(gamma)
        return grader.rms(v[rows_of(agent, grader.mdp)] - grader.true_values(agent))


def _own_metric(name: str, metric: Callable[..., Any], runner: Runner) -> float:
    """Call a user's metric on a copy of the environment, so that playing on it spoils no run."""
    core = runner.env.unwrapped
    # Models are large and never change.
    shared = [*getattr(core, "phases", ()), vars(core).get("P")]
    value = metric(runner.agent, copy.deepcopy(runner.env, {id(x): x for x in shared}))
    if not isinstance(value, (numbers.Real, np.bool_)):
        raise TypeError(f"the metric {name!r} must return one number, not {value!r}")
    return float(value)


class _Ledger:
    """Adds up how much worse each action of a run was than the best one."""

    def __init__(self, judge: Judge, runner: Runner) -> None:
        self.judge, self.mdp, self.runner, self.agent = judge, judge.mdp, runner, runner.agent
        self.steps_before = self.optimal_before = 0
        self.counts = np.zeros(judge.losses.shape[1:])
        # Visits cost nothing to count, but they do not record the time.
        self.uses_visits = not judge.horizon and not runner.why_python
        if self.uses_visits:  # A factory may hand over an agent that has trained before.
            self.counts -= self._visits()
        elif judge.horizon:
            self._charge_steps(judge.horizon)
        else:
            runner.python.on_step = self._count

    def regret(self) -> float:
        """The sum of V*(S) − Q*(S, A) over every step so far."""
        return self._totals()[0]

    def optimal_share(self) -> float:
        """The share of optimal actions among the steps since it was last asked."""
        optimal, steps = self._totals()[1], self.runner.tally.steps
        share = (optimal - self.optimal_before) / (steps - self.steps_before)
        self.optimal_before, self.steps_before = optimal, steps
        return share

    def _totals(self) -> tuple[float, int]:
        if self.judge.horizon:
            return self.runner.tally.lost, self.runner.tally.lossless_steps
        counts = self.counts + (self._visits() if self.uses_visits else 0)
        losses, taken = self.judge.losses[0], counts > 0
        return float(counts[taken] @ losses[taken]), int(counts[losses == 0].sum())

    def _charge_steps(self, horizon: int) -> None:
        runner, mdp, losses = self.runner, self.mdp, self.judge.losses
        if not runner.why_python and isinstance(self.agent._state_index, GrowingIndex):
            runner.why_python = "regret within a time limit needs a table that does not grow"
            if runner.engine == "compiled":
                raise NotCompilableError(f'{runner.why_python}: leave out engine="compiled"')
        rows = np.arange(losses.shape[1])
        if not runner.why_python and mdp.is_derived:  # Compiled code goes by the agent's rows.
            rows, by_state = self._rows(), losses
            losses = np.zeros((len(losses), *self.agent.visits.shape))
            losses[:, rows[mdp.observed]] = by_state[:, mdp.observed]
        runner.tally.charge_by(losses, horizon)
        runner.python.on_step = lambda obs, action, *_: runner.tally.charge(
            rows[mdp.states.encode(obs)], mdp.actions.encode(action)
        )

    def _rows(self) -> Array:
        """The agent's row for each of the model's observations, which it may number otherwise."""
        rows = np.zeros(len(self.counts), np.int64)
        rows[self.mdp.observed] = rows_of(self.agent, self.mdp)
        return rows

    def _visits(self) -> Array:
        visits = np.asarray(self.agent.visits)
        return visits[self._rows()] if self.mdp.is_derived else visits

    def _count(self, obs: Any, action: Any, *_: Any) -> None:
        self.counts[self.mdp.states.encode(obs), self.mdp.actions.encode(action)] += 1
