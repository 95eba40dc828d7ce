"""Real-time dynamic programming (Sutton & Barto, §8.7)."""

from typing import Unpack

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.mdp.graph import distances, mix
from tabgym.planning.backups import Backups
from tabgym.planning.bellman import one_hot
from tabgym.planning.solution import Solution
from tabgym.planning.solver import Problem, Solver, Stopping
from tabgym.support import checks
from tabgym.support.arrays import Bools, Floats, Ints
from tabgym.support.rng import Purpose, stream

MAX_TRIAL_STEPS = 200


class RealTimeDP(Solver):
    """Value iteration along simulated greedy episodes, from optimistic values.

    A sweep runs a trial from each relevant state that is unsettled and that no trial has crossed.

    Args:
        relevant_only: Solve only the states that the greedy policy reaches from the start; the
            solution's `v` is NaN elsewhere. This needs γ < 1, where optimism surely wears off.
        seed: Seeds the trials.

    Attributes:
        updates: How often each state has been updated.
    """

    name = "rtdp"

    def __init__(
        self,
        mdp: Problem,
        gamma: float = 0.99,
        *,
        relevant_only: bool = False,
        seed: int | None = 0,
        **stopping: Unpack[Stopping],
    ) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.relevant_only = checks.flag("relevant_only", relevant_only)
        if relevant_only and self.gamma == 1:
            raise ValueError("relevant_only needs gamma < 1")
        self.trials = _Trials.of(self.mdp, self.gamma)
        self.trials.rng = stream(seed, Purpose.PLANNING)
        self.updates = np.zeros(self.mdp.n_states, np.int64)
        if self.gamma < 1:
            ceilings = self.mdp.reward / (1 - self.gamma * (1 - self.mdp.ending))
            self.v = self.mdp.live * ceilings[self.mdp.legal].max()

    def relevant(self) -> Bools:
        if not self.relevant_only:
            return self.mdp.live
        greedy = mix(one_hot(self.mdp, self.q.argmax(axis=1)), self.mdp.continuing)
        return distances(greedy, self.mdp.start > 0) < np.inf

    def sweep(self) -> Floats:
        v, roots = self.v.copy(), np.flatnonzero(self.relevant() & (self.best != self.v))
        work = 10 * len(self.trials.probability)
        run_kernel(_Trials.run, self.trials, v, roots, self.updates, self.updates.copy(), work=work)
        return v

    def has_converged(self) -> bool:
        if not self.relevant_only:
            return super().has_converged()
        return self.relevant_bound() <= self.tol

    def relevant_bound(self) -> float:
        """V* lies between the optimistic `v` and the value of its greedy policy."""
        extremes, residual = self.mdp.extremes, np.abs(self.best - self.v)[self.relevant()].max()
        rounding = np.spacing(np.abs(self.v).max() + extremes.reward) * (extremes.outcomes + 3)
        return float((residual + rounding) / (1 - self.gamma))

    def solve(self) -> Solution:
        if not self.relevant_only:
            return super().solve()
        self.run()
        known, policy = self.relevant(), np.where(self.mdp.live, self.q.argmax(axis=1), -1)
        q = np.where(one_hot(self.mdp, policy) * known[:, None], self.q, np.nan)
        return self.solution(np.where(known, self.v, np.nan), q, policy, self.relevant_bound())


@unchecked
class _Trials(Backups):
    rng: np.random.Generator

    def run(self, v: Floats, roots: Ints, updates: Ints, updates_before: Ints) -> None:
        for root in roots:
            state = root if updates[root] == updates_before[root] else -1
            for _ in range(MAX_TRIAL_STEPS):
                if state < 0:
                    break
                before, v[state] = v[state], self.backup(v, state)
                updates[state] += 1
                state = self.successor(self.best_pair) if v[state] != before else -1

    def successor(self, pair: int) -> int:
        """Draw the next state, or -1 for an ending."""
        left = self.rng.random()
        for entry in range(self.first[pair], self.first[pair + 1]):
            left -= self.probability[entry]
            if left < 0:
                return int(self.next_state[entry])
        return -1
