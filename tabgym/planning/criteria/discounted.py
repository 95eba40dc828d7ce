"""The discounted return, for γ < 1."""

import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.mdp.reachability import distances, mix
from tabgym.planning.bellman import best_values, term_sizes
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.base import Answer, Criterion
from tabgym.planning.criteria.certificate import Certificate, certify, rounding_share
from tabgym.planning.criteria.estimate import Estimate
from tabgym.planning.criteria.refinement import refine
from tabgym.planning.greedy import first_best, first_tied, greedy_policy, purposeful_policy
from tabgym.planning.precision import RELATIVE_TOL, TINY, allowed_error
from tabgym.policies.tables import one_hot
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Bools, Floats, Ints

MOST_EXTRA_SWEEPS = 1000


class DiscountedReturn(Criterion):
    """Stops once one Bellman residual proves that every value is within `tol` of V*.

    With no `tol` the bound must be a small share of the largest value, and each state must also
    have settled on its own scale, so that its error depends only on the states that it leads to.
    """

    _proof: Certificate
    # How many estimates have been judged, and in how many only small values were unsettled.
    _judged = _extra = 0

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
        if wanted is not None:
            return wanted
        return first_tied(self.mdp, estimate.q, estimate.v, self.gamma)

    def improve(self, policy: Ints, v: Floats, q: Floats) -> Ints:
        """Only a strictly better action is taken, so ties cannot make a policy flip for ever."""
        slack = np.maximum(self._slack(v), rounding_share(self.mdp) * np.abs(v)[:, None])
        states, surely = np.arange(len(v)), q - slack
        better = best_values(self.mdp, surely) > q[states, policy] + slack[states, policy]
        improved, changing = policy.copy(), np.flatnonzero(better & self.mdp.live)
        # Of actions that only rounding tells apart, the first is taken.
        top = surely[changing].max(axis=1, keepdims=True)
        improved[changing] = (q[changing] + slack[changing] >= top).argmax(axis=1)
        return improved

    def greedy_policy(self, v: Floats) -> Ints:
        """The first of the best actions."""
        return greedy_policy(self.mdp, v, self.gamma)

    def is_met(self, estimate: Estimate, *, stalled: bool) -> bool:
        """Whether the bound is within `tol`. If more sweeps cannot help, try harder or give up."""
        self._judged += 1
        self._proof = proof = certify(estimate)
        if not proof.bound <= self._allowed(estimate, proof):
            sweeps_can_help = not proof.gap <= proof.rounding
        elif self.tol is not None or self._settles_small_values(estimate):
            return True
        else:
            # Small values get a share of the sweeps, after which exact evaluation is quicker.
            self._extra += 1
            sweeps_can_help = self._extra < min(0.7 * self._judged + 3, MOST_EXTRA_SWEEPS)
        if sweeps_can_help and not stalled:
            return False
        self._finish(estimate)
        return True

    def answer(self, estimate: Estimate) -> Answer:
        """The values that the proof is about, which lie one look-ahead past the estimate."""
        proof = self._proof
        top = estimate.best if proof.q is estimate.q else best_values(self.mdp, proof.q)
        v, q = top + proof.shift * self.mdp.live, proof.q + proof.shift
        return Answer(v, q, purposeful_policy(self.mdp, proof.ranks, self._slack(v)), proof.bound)

    def answer_as_is(self, estimate: Estimate) -> Answer:
        """The bound is that of the proven values, plus the distance from those."""
        proof = certify(estimate)
        proven = best_values(self.mdp, proof.q + proof.shift)
        bound = proof.bound + np.abs(proven - estimate.v).max()
        policy = purposeful_policy(self.mdp, estimate.q, self._slack(estimate.v))
        return Answer(estimate.v, estimate.q, policy, float(bound))

    @staticmethod
    def error_per_change(chain: Chain, gamma: float) -> float:
        """1 + γ + γ² + ..."""
        return 1 / (1 - gamma)

    def _allowed(self, estimate: Estimate, proof: Certificate) -> float:
        """The largest bound that will do."""
        if self.tol is not None:
            return self.tol
        size = np.abs(estimate.best + proof.shift).max()
        return RELATIVE_TOL * float(size)

    def _sizes(self, estimate: Estimate, shift: float = 0.0) -> Floats:
        """The scale of each state: that of the terms of its best action."""
        mdp = self.mdp
        v = estimate.best + shift * mdp.live
        if not mdp.has_mixed_signs:
            return np.abs(v)
        sizes = term_sizes(mdp, v, self.gamma)
        return np.asarray(sizes[np.arange(len(v)), estimate.q.argmax(axis=1)])

    def _settles_small_values(self, estimate: Estimate) -> bool:
        """Whether the bound is small beside every state, or else every state's residual is."""
        proof = self._proof
        sizes = self._sizes(estimate, proof.shift)
        if proof.bound <= RELATIVE_TOL * sizes[self.mdp.live].min():
            return True
        self._proof = proof.unshifted()
        residual = np.abs(estimate.best - estimate.v)
        return bool((residual <= RELATIVE_TOL * (1 - self.gamma) * sizes + TINY).all())

    def _finish(self, estimate: Estimate) -> None:
        """Do what sweeps cannot: exact policy iteration, and then twice the precision."""
        if self.tol is None:
            policy, tried = estimate.policy, set()
            policy = first_best(self.mdp, estimate.q) if policy is None else policy
            while (key := hash(policy.tobytes())) not in tried:
                tried.add(key)
                estimate = estimate if policy is estimate.policy else self.evaluate(policy)
                policy = self.improve(policy, estimate.v, estimate.q)
        proof = certify(estimate)
        allowed = self.tol or RELATIVE_TOL * self._sizes(estimate).max() + TINY
        self._proof = proof.unshifted()
        if not self._proof.bound <= allowed:
            self._proof = refine(self.mdp, self.gamma, estimate.best + proof.shift * self.mdp.live)
        if not self._proof.bound <= allowed:
            fix = "raise tol or leave it unset" if self.tol else "give a tol or lower gamma"
            raise ConvergenceError(
                f"floating point cannot prove an error of at most {allowed:g} for these values at "
                f"gamma={self.gamma}: the best bound is {self._proof.bound:.2g}, so {fix}"
            )

    def _slack(self, v: Floats) -> Floats:
        """How far each action's value may be off and still tie, even if taken on every step."""
        if self.mdp.has_mixed_signs:
            sizes = term_sizes(self.mdp, v, self.gamma)
        else:
            sizes = np.abs(v)[:, None]
        affordable = allowed_error(self.tol, sizes) * (1 - self.gamma) / 4
        return np.broadcast_to(np.minimum(TIE / 2 * sizes, affordable), self.mdp.legal.shape)

    @np.errstate(over="ignore")
    def _worth_if_repeated(self) -> Floats:
        """The return of each pair if every step paid and ended as it does."""
        mdp = self.mdp
        return np.where(mdp.legal, mdp.reward / (1 - self.gamma * (1 - mdp.ending)), -np.inf)


class ReturnFromStart(DiscountedReturn):
    """Asks only for the states that the greedy policy reaches. The values must be optimistic."""

    def relevant(self, estimate: Estimate) -> Bools:
        """The states that the greedy policy can reach from the start."""
        greedy = mix(one_hot(self.mdp, estimate.q.argmax(axis=1)), self.mdp.continuing)
        return distances(greedy, self.mdp.start > 0) < np.inf

    def is_met(self, estimate: Estimate, *, stalled: bool) -> bool:
        """Whether the bound on the relevant states is within `tol`."""
        if self.tol is not None:
            return self._bound(estimate) <= self.tol
        known, paid = self.relevant(estimate), self.mdp.reward_size
        size = self._sizes(estimate)[known].max()
        if paid.any() and not paid[known, estimate.q[known].argmax(axis=1)].any():
            # The policy is worth exactly 0, which optimistic values only ever approach.
            size = max(size, paid[paid > 0].min())
        share = max(RELATIVE_TOL, 16 * rounding_share(self.mdp) / (1 - self.gamma))
        return bool(self._bound(estimate) <= share * size)

    def answer(self, estimate: Estimate) -> Answer:
        """The estimate itself, with NaN for the states and actions that the policy never meets."""
        known = self.relevant(estimate)
        policy = np.where(self.mdp.live, estimate.q.argmax(axis=1), -1)
        q = np.where(one_hot(self.mdp, policy) * known[:, None], estimate.q, np.nan)
        return Answer(np.where(known, estimate.v, np.nan), q, policy, self._bound(estimate))

    answer_as_is = answer

    def _bound(self, estimate: Estimate) -> float:
        """V* lies between the optimistic values and those of their greedy policy."""
        known = self.relevant(estimate)
        residual = np.abs(estimate.best - estimate.v)[known].max()
        greedy = estimate.q[known].argmax(axis=1)
        sizes = term_sizes(self.mdp, estimate.v, self.gamma)[known, greedy]
        return float((residual + 4 * rounding_share(self.mdp) * sizes.max()) / (1 - self.gamma))
