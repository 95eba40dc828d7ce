"""Prioritized sweeping of a known model, on the Bellman error (Sutton & Barto, §8.4)."""

from typing import Unpack

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.compiler.priority_queue import PriorityQueue
from tabgym.envs.factory import Problem
from tabgym.mdp.reachability import mix
from tabgym.planning.methods.backups import Backups
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.support.aliases import Floats, Ints


class PrioritizedValueIteration(Solver):
    """Always update the state with the largest error. A sweep is as many updates as states.

    It takes the arguments of `Sweeper`.
    """

    name = "prioritized-sweeping"

    def __init__(self, mdp: Problem, gamma: float = 0.99, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.backups = Backups.of(self.mdp, self.gamma)
        self.incoming = mix(self.mdp.legal, self.mdp.continuing).tocsc()

    def sweep(self) -> Floats:
        """Queue the states by error. Update the worst, and queue its predecessors again."""
        v, errors = self.v.copy(), np.abs(self.best - self.v)
        graph = self.incoming.indptr, self.incoming.indices
        work = self.incoming.nnz * self.mdp.n_actions * self.mdp.extremes.outcomes
        run_kernel(_sweep, self.backups, PriorityQueue(len(v)), v, errors, *graph, work=work)
        return v


@unchecked
def _sweep(
    backups: Backups, queue: PriorityQueue, v: Floats, errors: Floats, first: Ints, sources: Ints
) -> None:
    for state in range(len(v)):
        if errors[state] > 0:
            queue.push(state, errors[state])
    for _ in range(len(v)):
        if queue.length == 0:
            return
        state = queue.pop()
        v[state] = backups.backup(v, state)
        for edge in range(first[state], first[state + 1]):
            predecessor = int(sources[edge])
            error = abs(backups.backup(v, predecessor) - v[predecessor])
            if error > 0:
                queue.push(predecessor, error)
