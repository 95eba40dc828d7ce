"""Real-time dynamic programming (Sutton & Barto, §8.7)."""

from typing import Any, Unpack

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.envs.factory import Problem
from tabgym.planning.criteria.base import Criterion
from tabgym.planning.criteria.discounted import ReturnFromStart
from tabgym.planning.methods.backups import Backups
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.support import checks
from tabgym.support.aliases import Floats, Ints
from tabgym.support.rng import Purpose, stream

MAX_TRIAL_STEPS = 200


class RealTimeDP(Solver):
    """Value iteration along simulated greedy episodes, from optimistic values.

    A sweep runs a trial from each relevant state that is unsettled and that no trial has crossed.

    Args:
        relevant_only: Solve only the states that the greedy policy reaches from the start; the
            solution's `v` is NaN elsewhere. This needs γ < 1, where optimism surely wears off.
        seed: Seeds the trials.
        stopping: These, `mdp` and `gamma` are as for `Sweeper`.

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
        self.relevant_only, self.seed = checks.flag("relevant_only", relevant_only), seed
        super().__init__(mdp, gamma, **stopping)
        self.trials = _Trials.of(self.mdp, self.gamma)
        self.trials.rng = stream(seed, Purpose.PLANNING)
        self.updates = np.zeros(self.mdp.n_states, np.int64)

    def make_criterion(self) -> Criterion:
        """With `relevant_only`, the criterion that asks only about the relevant states."""
        if not self.relevant_only:
            return super().make_criterion()
        if self.gamma == 1:
            raise ValueError("relevant_only needs gamma < 1")
        return ReturnFromStart(self.mdp, self.gamma, self.tol)

    def initial_values(self) -> Floats:
        """Optimistic values, which draw the trials to the states that they have not tried."""
        return self.criterion.optimistic_values()

    def sweep(self) -> Floats:
        """Run trials, each of which updates a state, acts greedily and moves on."""
        unsettled = self.criterion.relevant(self.estimate) & (self.best != self.v)
        v, roots = self.v.copy(), np.flatnonzero(unsettled)
        work = 10 * len(self.trials.probability)
        run_kernel(_Trials.run, self.trials, v, roots, self.updates, self.updates.copy(), work=work)
        return v

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"relevant_only": self.relevant_only, "seed": self.seed}


@unchecked
class _Trials(Backups):
    rng: np.random.Generator

    def run(self, v: Floats, roots: Ints, updates: Ints, updates_before: Ints) -> None:
        """Run a trial from each root that no trial has crossed. It ends at a settled state."""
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
