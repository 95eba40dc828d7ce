"""Measure an agent at the checkpoints of its run."""

from typing import Any

import numpy as np

from tabgym.agents import Agent
from tabgym.grading.grader import Grader
from tabgym.mdp.simulator import acting_pairs
from tabgym.support.arrays import Array
from tabgym.training.runner import Runner


class Meter:
    """The exact measures of one agent, by the names in `EXACT_METRICS`."""

    def __init__(self, grader: Grader, runner: Runner, agent: Any) -> None:
        self.grader, self.agent, self.mdp = grader, agent, grader.mdp
        self.learner = runner.learner
        self.counts = np.zeros((self.mdp.states.size, self.mdp.n_actions))
        self.is_counted = isinstance(agent, Agent) and not runner.why_python
        if self.is_counted:  # A factory may hand over an agent that has trained before.
            self.counts -= self._visits()
        else:
            runner.python.on_step = self._count

    def gap(self) -> float:
        return self.grader.gap(self.agent)

    def value_error(self) -> float:
        if (v := self.learner.learned_values().v) is None:
            raise TypeError(f"value_error needs values, and {type(self.agent).__name__} shows none")
        return self.grader.rms(
            v[self.grader.rows_of(self.agent)] - self.grader.true_values(self.agent)
        )

    def regret(self) -> float:
        """The sum of V*(S) − Q*(S, A) over every step so far."""
        if self.learner.policy_horizon:
            raise ValueError(
                "regret is summed over visits, which do not record the time step: with a horizon, "
                'use the "gap" metric, or subtract the returns from solve(env, horizon=...)'
            )
        optimal, counts = (
            self.grader.optimal,
            self.counts + (self._visits() if self.is_counted else 0),
        )
        q = optimal.q.ravel()[acting_pairs(self.mdp)].reshape(optimal.q.shape)[: len(counts)]
        taken = counts > 0
        return float(counts[taken] @ (optimal.v[: len(counts), None] - q)[taken])

    def _visits(self) -> Array:
        """The agent's counts by the model's observations, which its rows may number otherwise."""
        if not self.mdp.is_derived:
            return np.asarray(self.agent.visits)
        rows = np.zeros(len(self.counts), np.int64)
        rows[self.mdp.observed] = self.grader.rows_of(self.agent)
        return np.asarray(self.agent.visits[rows])

    def _count(self, obs: Any, action: Any, *_: Any) -> None:
        self.counts[self.mdp.states.encode(obs), self.mdp.actions.encode(action)] += 1
