"""The linear programme for the average reward (Puterman, §9.3)."""

from dataclasses import replace

import numpy as np

from tabgym.planning.criteria.average.long_run import LongRun
from tabgym.planning.methods.average.solver import AverageSolver
from tabgym.planning.methods.highs import minimise, own_state, unit_rewards
from tabgym.planning.results.solution import Solution
from tabgym.policies.tables import one_hot
from tabgym.support.aliases import Floats, Ints


class AverageLinearProgramming(AverageSolver):
    """Minimise Σ g(s) subject to g ≥ P g and g + v ≥ r + P v, for every action.

    It takes the arguments of `RelativeValueIteration`. Its solution also has an `occupancy`.
    """

    name = "linear-programming"
    rule = "minimise Σ g(s), subject to g ≥ P g and g + v ≥ r + P v"

    _policy: Ints

    def sweep(self) -> Floats:
        """Solve the programme, and read a policy from its dual."""
        from scipy.sparse import block_array

        process = self.criterion.process
        own, n = own_state(process.legal), len(process.legal)
        fall = own - process.p[process.legal.ravel()]
        reward, unit = unit_rewards(process.reward[process.legal])
        rows = block_array([[fall, None], [own * process.duration, fall]])
        least = np.concatenate([np.zeros(len(reward)), reward])
        unknowns, dual = minimise(np.repeat([1.0, 0.0], n), rows, least)
        # The dual counts how often each pair is taken on the way, and then in the long run.
        passing, lasting = counts = np.full((2, *process.legal.shape), -1.0)
        counts[:, process.legal] = dual.reshape(2, -1)
        actions = np.where(lasting.max(axis=1) > 0, lasting.argmax(axis=1), passing.argmax(axis=1))
        self._policy = self.criterion.without_restart(actions)
        return np.asarray(unknowns[n:-1] * unit)

    def is_within_tol(self) -> bool:
        """Always true, since one step solves the programme."""
        return True

    def best_policy(self) -> Ints:
        """The policy of the programme's solution."""
        return self._policy

    def solve(self) -> Solution:
        """The solution, with the long-run share of steps that take each pair."""
        solution = super().solve()
        table = one_hot(self.mdp, solution.policy)
        shares = LongRun(self.criterion.process.mixing(table)).shares_from_start()[:-1]
        return replace(solution, occupancy=shares[:, None] * table)
