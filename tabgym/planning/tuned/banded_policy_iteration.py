"""Policy iteration tuned for long, thin models at γ < 1, such as queues and inventories."""

from typing import Unpack

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.planning.bellman import TIE
from tabgym.planning.criteria.certificate import rounding_share
from tabgym.planning.solver import Solver
from tabgym.planning.sweeper import Stopping
from tabgym.planning.tolerance import RELATIVE_TOL
from tabgym.planning.tuned.band import Band
from tabgym.support.arrays import Floats

# The bound costs as much as a round, so this many go by without it unless the policy is stable.
TRUSTED_ROUNDS = 30


class BandedPolicyIteration(Solver):
    """Evaluates exactly by elimination along a band, and improves in place in both directions.

    A round takes linear time, however near γ is to 1.
    """

    name = "policy-iteration"

    def __init__(self, mdp: MDP, gamma: float, band: Band, **stopping: Unpack[Stopping]) -> None:
        super().__init__(mdp, gamma, **stopping)
        self.rounds = _Rounds(self.mdp, self.gamma, band)

    def sweep(self) -> Floats:
        """One round of evaluation and improvement."""
        v = np.zeros(self.mdp.n_states)
        run_kernel(_Rounds.run, self.rounds, v, work=20 * len(self.rounds.weight))
        return v

    def is_stalled(self) -> bool:
        """A stable policy would only be evaluated again."""
        return self.rounds.changes == 0

    def is_within_tol(self) -> bool:
        """Ask the criterion, once it is likely to agree."""
        return (self.is_stalled() or self.iterations > TRUSTED_ROUNDS) and super().is_within_tol()


@unchecked
class _Rounds(Compilable):
    """A policy, and its equations v = constant + Σ weight × v(later), one for each place."""

    def __init__(self, mdp: MDP, gamma: float, band: Band) -> None:
        p, size = mdp.continuing_view, mdp.n_states
        self.first, self.next_state = p.indptr.view(np.uint32), p.indices.view(np.uint32)
        self.probability, self.gamma, self.ending = p.data, gamma, mdp.ending
        self.reward = np.where(mdp.legal, mdp.reward, -np.inf)
        self.policy, self.changes = np.where(mdp.live, self.reward.argmax(axis=1), -1), 0
        self.tie = max(2 * rounding_share(mdp), min(TIE, RELATIVE_TOL * (1 - gamma) / 4))
        self.order, self.place = band.order, np.empty(size, np.uint32)
        self.place[band.order] = np.arange(size)
        self.row_first = np.zeros(size + 1, np.uint32)
        self.later = np.empty(size * band.width + 1, np.uint32)
        self.weight = np.empty(len(self.later))
        self.constant, self.exit, self.row = np.zeros(size), np.zeros(size), np.zeros(size)
        self.end = 0

    def run(self, v: Floats) -> None:
        self.end = self.changes = 0
        for place in range(len(v)):
            self.eliminate(place)
        for place in range(len(v) - 1, -1, -1):
            for slot in range(self.row_first[place], self.row_first[place + 1]):
                self.constant[place] += self.weight[slot] * self.constant[self.later[slot]]
            v[self.order[place]] = self.constant[place]
        for place in range(len(v)):
            self.improve(v, self.order[place])
        if self.changes:
            for place in range(len(v) - 1, -1, -1):
                self.improve(v, self.order[place])

    def eliminate(self, place: int) -> None:
        """Put the earlier equations into this one. The chance of leaving is summed, not 1 − p."""
        state, constant, ends, lowest = self.order[place], 0.0, 1.0, place
        action = self.policy[state]
        if action >= 0:
            pair = state * self.reward.shape[1] + action
            constant = self.reward[state, action]
            ends = 1 - self.gamma + self.gamma * self.ending[state, action]
            for entry in range(self.first[pair], self.first[pair + 1]):
                target = int(self.place[self.next_state[entry]])
                self.add(place, target, self.gamma * self.probability[entry])
                lowest = min(lowest, target)
        for earlier in range(lowest, place):
            chance, self.row[earlier] = self.row[earlier], 0.0
            if chance > 0:
                constant += chance * self.constant[earlier]
                ends += chance * self.exit[earlier]
                for slot in range(self.row_first[earlier], self.row_first[earlier + 1]):
                    self.add(place, int(self.later[slot]), chance * self.weight[slot])
        leaves = ends
        for slot in range(int(self.row_first[place]), self.end):
            leaves += self.row[self.later[slot]]
        for slot in range(int(self.row_first[place]), self.end):
            self.weight[slot] = self.row[self.later[slot]] / leaves
            self.row[self.later[slot]] = 0.0
        self.constant[place], self.exit[place] = constant / leaves, ends / leaves
        self.row_first[place + 1] = self.end

    def add(self, place: int, target: int, chance: float) -> None:
        # Arithmetic on chances near underflow is very slow, and they change nothing.
        if target != place and chance > 1e-290:
            if target > place and self.row[target] == 0:
                self.later[self.end] = target
                self.end += 1
            self.row[target] += chance

    def improve(self, v: Floats, state: int) -> None:
        """Take a clearly better action if there is one, and let the next states see the gain."""
        held, n_actions = self.policy[state], self.reward.shape[1]
        if held < 0:
            return
        best, size = self.look_ahead(v, state, held)
        for action in range(n_actions):
            if action != held:
                q, terms = self.look_ahead(v, state, action)
                if q - best > self.tie * (size + terms):
                    best, size, self.policy[state] = q, terms, action
                    self.changes += 1
        if best - v[state] > self.tie * size:
            v[state] = best

    def look_ahead(self, v: Floats, state: int, action: int) -> tuple[float, float]:
        """An action's value, and the size of its terms."""
        pair, future, size = state * self.reward.shape[1] + action, 0.0, 0.0
        for entry in range(self.first[pair], self.first[pair + 1]):
            term = self.probability[entry] * v[self.next_state[entry]]
            future, size = future + term, size + abs(term)
        reward = self.reward[state, action]
        return reward + self.gamma * future, abs(reward) + size
