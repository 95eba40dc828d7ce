"""Policy iteration tuned for long, thin models at γ < 1, such as queues and inventories."""

from typing import Unpack

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.mdp import MDP
from tabgym.planning.chains.ordered_elimination import OrderedElimination
from tabgym.planning.criteria.certificate import rounding_share
from tabgym.planning.graphs.band import Band
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.planning.precision import RELATIVE_TOL
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Floats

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
        run_kernel(_Rounds.run, self.rounds, v, work=20 * len(self.rounds.rows.weight))
        return v

    def is_stalled(self) -> bool:
        """A stable policy would only be evaluated again."""
        return self.rounds.changes == 0

    def is_within_tol(self) -> bool:
        """Ask the criterion, once it is likely to agree."""
        return (self.is_stalled() or self.iterations > TRUSTED_ROUNDS) and super().is_within_tol()


@unchecked
class _Rounds(Compilable):
    """A policy, and the `changes` that its last round made. A place is an index in the band."""

    def __init__(self, mdp: MDP, gamma: float, band: Band) -> None:
        p, size = mdp.continuing_view, mdp.n_states
        self.first, self.next_state = p.indptr.view(np.uint32), p.indices.view(np.uint32)
        self.probability, self.gamma, self.ending = p.data, gamma, mdp.ending
        self.reward = np.where(mdp.legal, mdp.reward, -np.inf)
        self.policy, self.changes = np.where(mdp.live, self.reward.argmax(axis=1), -1), 0
        self.tie = max(2 * rounding_share(mdp), min(TIE, RELATIVE_TOL * (1 - gamma) / 4))
        self.order, self.place = band.order, np.empty(size, np.uint32)
        self.place[band.order] = np.arange(size)
        # Arithmetic on chances near underflow is very slow, and they change nothing.
        self.rows = OrderedElimination(size, size * band.width + 1, negligible=1e-290)

    def run(self, v: Floats) -> None:
        """Set `v` to the policy's values, and then improve both."""
        self.rows.clear()
        for place in range(len(v)):
            self.eliminate(place)
        self.rows.substitute(len(v))
        for place in range(len(v)):
            v[self.order[place]] = self.rows.paid[place]
        self.changes = 0
        for place in range(len(v)):
            self.improve(v, self.order[place])
        if self.changes:
            for place in range(len(v) - 1, -1, -1):
                self.improve(v, self.order[place])

    def eliminate(self, place: int) -> None:
        """Write the equation of the state at this place, in which the discount is an ending."""
        state, paid, leaving, earliest = self.order[place], 0.0, 1.0, place
        action = self.policy[state]
        if action >= 0:
            pair = state * self.reward.shape[1] + action
            paid = self.reward[state, action]
            leaving = 1 - self.gamma + self.gamma * self.ending[state, action]
            for entry in range(self.first[pair], self.first[pair + 1]):
                target = int(self.place[self.next_state[entry]])
                self.rows.add(place, target, self.gamma * self.probability[entry])
                earliest = min(earliest, target)
        self.rows.eliminate(place, earliest, paid, leaving)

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
