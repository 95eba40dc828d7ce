"""The discounted return, for γ < 1."""

import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.mdp import MDP
from tabgym.mdp.graph import distances, mix
from tabgym.planning.bellman import (
    TIE,
    best_values,
    first_best,
    greedy_policy,
    one_hot,
    purposeful_policy,
)
from tabgym.planning.criteria.base import Answer, Criterion
from tabgym.planning.criteria.certificate import Certificate, certify, refine
from tabgym.planning.estimate import Estimate
from tabgym.planning.linear_system import Chain
from tabgym.support.arrays import Array, Bools, Floats, Ints


class Discounted(Criterion):
    """Stops once one Bellman residual proves that every value is within `tol` of V*."""

    _proof: Certificate

    def initial_values(self, *, evaluating: bool = False) -> Floats:
        """Zeros, since discounted sweeps converge from anywhere."""
        return np.zeros(self.mdp.n_states)

    def pessimistic_values(self) -> Floats:
        """The highest constant c with T c ≥ c."""
        floor = best_values(self.mdp, self._worth_if_repeated())[self.mdp.live].min()
        return np.where(self.mdp.live, floor, 0.0)

    def optimistic_values(self) -> Floats:
        """The lowest constant c with T c ≤ c."""
        return np.asarray(self.mdp.live * self._worth_if_repeated().max())

    def initial_policy(self, estimate: Estimate, wanted: Ints | None = None) -> Ints:
        """`wanted`, or else the greedy policy."""
        return first_best(self.mdp, estimate.q) if wanted is None else wanted

    def improve(self, policy: Ints, v: Floats, q: Floats) -> Ints:
        """Only a strictly better action is taken, so ties cannot make a policy flip for ever."""
        better = best_values(self.mdp, q) > v + TIE * np.abs(v).max()
        return np.where(better, first_best(self.mdp, q), policy)

    def greedy_policy(self, v: Floats) -> Ints:
        """The first of the best actions."""
        return greedy_policy(self.mdp, v, self.gamma)

    def is_met(self, estimate: Estimate, *, stalled: bool) -> bool:
        """Whether the bound is within `tol`. If more sweeps cannot help, try harder or give up."""
        proof = self._certify(estimate)
        if proof.bound > (self.tol or 1e-8) and (stalled or proof.gap <= proof.rounding):
            proof = refine(self.mdp, self.gamma, estimate.best + proof.shift * self.mdp.live)
            if proof.bound > (self.tol or 1e-8):
                raise ConvergenceError(
                    f"floating point cannot prove tol for values this large at "
                    f"gamma={self.gamma}: the best bound is {proof.bound:.2g}, so raise tol"
                )
        self._proof = proof
        return proof.bound <= (self.tol or 1e-8)

    def answer(self, estimate: Estimate) -> Answer:
        """The values that the proof is about, which lie one look-ahead past the estimate."""
        proof = self._proof
        q = np.asarray(proof.q + proof.shift, float)
        policy = self._policy(proof.q, estimate.v)
        return Answer(best_values(self.mdp, q), q, policy, float(proof.bound))

    def answer_as_is(self, estimate: Estimate) -> Answer:
        """The bound is that of the proven values, plus the distance from those."""
        proof = self._certify(estimate)
        proven = best_values(self.mdp, proof.q + proof.shift)
        bound = proof.bound + np.abs(proven - estimate.v).max()
        return Answer(estimate.v, estimate.q, self._policy(estimate.q, estimate.v), float(bound))

    @staticmethod
    def error_per_change(mdp: MDP, chain: Chain, gamma: float) -> float:
        """1 + γ + γ² + ..."""
        return 1 / (1 - gamma)

    def _certify(self, estimate: Estimate) -> Certificate:
        return certify(self.mdp, self.gamma, estimate.v, estimate.q, estimate.best)

    def _policy(self, q: Array, v: Floats) -> Ints:
        # A near-tie taken on every step must not cost more than the bound.
        tie = min(TIE, (self.tol or 1e-8) * (1 - self.gamma) / (1 + np.abs(v).max()))
        return purposeful_policy(self.mdp, q, tie)

    def _worth_if_repeated(self) -> Floats:
        """The return of each pair if every step paid and ended as it does."""
        mdp = self.mdp
        return np.where(mdp.legal, mdp.reward / (1 - self.gamma * (1 - mdp.ending)), -np.inf)


class DiscountedFromStart(Discounted):
    """Asks only for the states that the greedy policy reaches. The values must be optimistic."""

    def relevant(self, estimate: Estimate) -> Bools:
        """The states that the greedy policy can reach from the start."""
        greedy = mix(one_hot(self.mdp, estimate.q.argmax(axis=1)), self.mdp.continuing)
        return distances(greedy, self.mdp.start > 0) < np.inf

    def is_met(self, estimate: Estimate, *, stalled: bool) -> bool:
        """Whether the bound on the relevant states is within `tol`."""
        return self._bound(estimate) <= (self.tol or 1e-8)

    def answer(self, estimate: Estimate) -> Answer:
        """The estimate itself, with NaN for the states and actions that the policy never meets."""
        known = self.relevant(estimate)
        policy = np.where(self.mdp.live, estimate.q.argmax(axis=1), -1)
        q = np.where(one_hot(self.mdp, policy) * known[:, None], estimate.q, np.nan)
        return Answer(np.where(known, estimate.v, np.nan), q, policy, self._bound(estimate))

    answer_as_is = answer

    def _bound(self, estimate: Estimate) -> float:
        """V* lies between the optimistic values and those of their greedy policy."""
        extremes, v = self.mdp.extremes, estimate.v
        residual = np.abs(estimate.best - v)[self.relevant(estimate)].max()
        rounding = np.spacing(np.abs(v).max() + extremes.reward) * (extremes.outcomes + 3)
        return float((residual + rounding) / (1 - self.gamma))
