"""Modified policy iteration tuned for large models in which values spread slowly, as on a grid."""

import math
from typing import TYPE_CHECKING, Unpack

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.planning.backups import Backups
from tabgym.planning.problem import Problem
from tabgym.planning.solver import Solver
from tabgym.planning.sweeper import Stopping
from tabgym.support.arrays import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SWEEP_PAIRS = 24
# Each update waits for the last, so the processor is given several stretches of states at once.
STRETCHES = 3


class GaussSeidelPolicyIteration(Solver):
    """Improves and evaluates in place, in alternating directions, with self-loops solved out.

    A value can cross the whole model in one such sweep, where value iteration moves it one step.
    It starts below V* and rises, which is what guarantees convergence.
    """

    name = "gauss-seidel"

    def __init__(self, mdp: Problem, gamma: float = 0.99, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.model = _LoopFree.of(self.mdp, self.gamma)

    def initial_values(self) -> Floats:
        """Values that sweeps can only raise."""
        return self.criterion.pessimistic_values()

    def sweep(self) -> Floats:
        """Improve the policy in each direction, and evaluate it with many sweeps after each."""
        v, work = self.v.copy(), 100 * len(self.model.probability)
        if not self.iterations:
            run_kernel(_LoopFree.solve_out_loops, self.model, work=work)
        run_kernel(_LoopFree.rounds, self.model, v, work=work)
        return v


@unchecked
class _LoopFree(Backups):
    """The model with γ folded in and no self-loops, and a compact copy of the policy's rows."""

    fixed = ("width",)

    def __init__(self, p: "csr_array", reward: Floats, gamma: float) -> None:
        super().__init__(p, reward, gamma)
        self.probability = p.data * gamma
        widest = np.diff(p.indptr).reshape(reward.shape).max(axis=1)
        # Short rows are padded to one width, so that the loop over them is unrolled.
        self.width = int(widest.max()) if widest.max() <= 4 else 0
        widest = np.maximum(widest, self.width)
        self.row_first = np.concatenate([[0], widest.cumsum()]).astype(np.uint32)
        self.row_next = np.zeros(self.row_first[-1], np.uint32)
        self.row_weight, self.row_reward = np.zeros(self.row_first[-1]), np.zeros(len(reward))
        self.gamma = 1.0

    def solve_out_loops(self) -> None:
        """q = r + p q + rest becomes q = (r + rest) / (1 − p)."""
        n_states, n_actions = self.reward.shape
        for state in range(n_states):
            for action in range(n_actions):
                pair, staying = state * n_actions + action, 0.0
                entries = range(self.first[pair], self.first[pair + 1])
                for entry in entries:
                    if self.next_state[entry] == state:
                        staying += self.probability[entry]
                        self.probability[entry] = 0.0
                if staying >= 1 - 1e-13:  # Only at γ = 1, where staying for ever improves nothing.
                    self.reward[state, action] = -math.inf
                elif staying > 0:
                    self.reward[state, action] /= 1 - staying
                    for entry in entries:
                        self.probability[entry] /= 1 - staying

    def rounds(self, v: Floats) -> None:
        last, stretch = len(v) - 1, (len(v) + STRETCHES - 1) // STRETCHES
        for forward in (False, True):
            for index in range(len(v)):
                self.improve(v, index if forward else last - index)
            for _ in range(SWEEP_PAIRS):
                for place in range(stretch):
                    for k in range(STRETCHES):
                        self.evaluate(v, min(place + k * stretch, last))
                for place in range(stretch - 1, -1, -1):
                    for k in range(STRETCHES):
                        self.evaluate(v, min(place + k * stretch, last))

    def improve(self, v: Floats, state: int) -> None:
        self.best_pair = -1
        best = self.backup(v, state)
        slot = int(self.row_first[state])
        if self.best_pair < 0 or best < v[state]:
            self.row_reward[state] = v[state]
        else:
            v[state], self.row_reward[state] = best, self.reward.flat[self.best_pair]
            for entry in range(self.first[self.best_pair], self.first[self.best_pair + 1]):
                self.row_next[slot] = self.next_state[entry]
                self.row_weight[slot] = self.probability[entry]
                slot += 1
        for unused in range(slot, int(self.row_first[state + 1])):
            self.row_weight[unused] = 0.0

    def evaluate(self, v: Floats, state: int) -> None:
        value, first = self.row_reward[state], state * self.width or int(self.row_first[state])
        for slot in range(first, first + (self.width or int(self.row_first[state + 1]) - first)):
            value += self.row_weight[slot] * v[self.row_next[slot]]
        v[state] = value
