"""Policy iteration on one strongly connected component after another, each with its proof."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.planning.criteria.total.evaluator import Evaluator
from tabgym.planning.criteria.total.first_policy import FirstPolicy
from tabgym.planning.criteria.total.proof import Proof
from tabgym.planning.criteria.total.quotient import Quotient
from tabgym.policies.ties import is_clear
from tabgym.support.aliases import Bools

# The stages of a component, which are also the rows of `found`: its values and their two margins.
VALUES, ABOVE, BELOW = range(3)
# The stage between two components.
FRESH = 3
# The failures: no margin holds, the policy never settles, or the caller's limit is reached.
UNPROVEN, UNSTABLE, CUT_SHORT = range(4, 7)
MOST_ROUNDS = 300
# A proof that has a ceiling to fall back on gets fewer, since it may be chasing its own rounding.
PROOF_ROUNDS = 20


@unchecked
class ComponentIteration(Compilable):
    """A loop that pauses where it needs help: with an evaluation, or after a failure.

    Attributes:
        found: For each node its value, and the margins above and below it within which V* lies.
        policy: The choice of each node.
        lo, hi: The nodes of the current component. All before `lo` are solved.
        is_dense: Whether `Evaluator` has given up on this component.
        rounds: The evaluations in this stage.
        longest: The most evaluations that the values of any component have taken.
        failed: The stage of the last failure.
    """

    def __init__(self, quotient: Quotient, wanted: Bools, tol: float, limit: int) -> None:
        self.quotient, self.tol, self.limit = quotient, tol, limit
        self.first_policy = FirstPolicy(quotient, wanted)
        self.evaluator, self.proof = Evaluator(quotient), Proof(quotient)
        self.found = np.zeros((3, quotient.n_nodes))
        self.policy = np.empty(quotient.n_nodes, np.int64)
        self.lo, self.hi, self.stage, self.rounds = 0, 0, FRESH, 0
        self.is_dense, self.longest, self.failed = False, 1, VALUES

    def run(self) -> None:
        """Go on to the end or the next pause. A paused evaluation must have been made."""
        quotient = self.quotient
        while self.lo < quotient.n_nodes:
            if self.stage == FRESH:
                lo, hi = self.lo, self.lo + 1
                while hi < quotient.n_nodes and quotient.component[hi] == lo:
                    hi += 1
                if hi == lo + 1:
                    self.back_up(lo)
                    self.lo = hi
                    continue
                self.hi, self.stage, self.rounds, self.is_dense = hi, VALUES, 0, False
                self.first_policy.choose(lo, hi, self.policy)
            else:
                self.advance()
            if self.stage >= UNPROVEN or (self.stage != FRESH and not self.evaluate()):
                return

    def back_up(self, node: int) -> None:
        """Solve a node that lies on no loop."""
        quotient, v, unit = self.quotient, self.found[VALUES], self.quotient.unit
        best, best_size, chosen = -np.inf, 0.0, int(quotient.choices[node])
        for choice in range(quotient.choices[node], quotient.choices[node + 1]):
            worth, size = quotient.look_ahead(choice, v)
            if is_clear(worth - best, max(size, best_size)):
                best, best_size, chosen = worth, size, choice
        above = 0.0
        for choice in range(quotient.choices[node], quotient.choices[node + 1]):
            worth, size = quotient.look_ahead(choice, v)
            later = quotient.expected(choice, self.found[ABOVE])
            above = max(above, worth - best + later + unit[choice] * (size + abs(later)))
        later = quotient.expected(chosen, self.found[BELOW])
        v[node], self.policy[node], self.found[ABOVE, node] = best, chosen, above
        self.found[BELOW, node] = later + unit[chosen] * (best_size + abs(later))

    def evaluate(self) -> bool:
        """Evaluate the policy of this stage, unless that needs help."""
        lo, hi, found, proof = self.lo, self.hi, self.found[self.stage], self.proof
        if self.is_dense:
            return False
        if self.stage == VALUES:
            return self.evaluator.evaluate(lo, hi, self.policy, self.quotient.reward, found)
        return self.evaluator.evaluate(lo, hi, proof.policy, proof.pay, found)

    def advance(self) -> None:
        """After an evaluation, improve the stage's policy or else begin the next stage."""
        self.rounds += 1
        if self.stage == VALUES:
            self.longest = max(self.longest, self.rounds)
        elif not self.is_tight() or (self.rounds > PROOF_ROUNDS and self.proof.ceiling < np.inf):
            self.retry()
            return
        if self.sweep(False):
            self.next_stage()
        elif self.stage == VALUES and self.rounds >= self.limit:
            self.stage = CUT_SHORT
        else:
            # On a long chain a round mends one node, unless sweeps look further and further ahead.
            for sweep in range((30 if self.is_dense else 2) * self.rounds):
                if self.sweep(sweep % 2 == 0):
                    break
            if self.rounds > MOST_ROUNDS:
                self.fail()

    def next_stage(self) -> None:
        """Go on to the next margin, or after both to the next component."""
        if self.stage == BELOW:
            self.lo, self.stage = self.hi, FRESH
        else:
            self.stage += 1
            self.begin_proof(1e-12)

    def begin_proof(self, near: float) -> None:
        """Start on the margin of this stage."""
        self.rounds, self.proof.near = 0, near
        sign, margin = 1.0 if self.stage == ABOVE else -1.0, self.found[self.stage]
        self.proof.pose(self.lo, self.hi, sign, self.found[VALUES], self.policy, margin)

    def retry(self) -> None:
        """After a margin that is too wide, bound more nodes by the best way out, or give up."""
        if self.proof.near < 5e-8:
            self.begin_proof(10 * self.proof.near)
        else:
            self.fail()

    def fail(self) -> None:
        """Leave the component to other means."""
        self.failed = self.stage
        self.stage = UNSTABLE if self.stage == VALUES else UNPROVEN

    def settle(self) -> None:
        """Take a wide margin in place of the one that failed, and go on to the next stage."""
        self.stage = self.failed
        self.begin_proof(0.0)
        sign, margin = 1.0 if self.stage == ABOVE else -1.0, self.found[self.stage]
        self.proof.descend(self.lo, self.hi, sign, self.found[VALUES], margin)
        self.next_stage()

    def is_tight(self) -> bool:
        """Whether the margin is narrow enough, beside this component's own values."""
        allowed = min(1e-6 * self.proof.size, self.tol / 2) + 2 * self.proof.inherited
        for node in range(self.lo, self.hi):  # noqa: SIM110
            if not abs(self.found[self.stage, node]) <= allowed:
                return False
        return True

    def sweep(self, backward: bool) -> bool:
        """Improve the policy and the values in place. Returns whether the policy was stable."""
        if self.stage != VALUES:
            return self.proof.holds(self.lo, self.hi, self.found[self.stage], backward)
        quotient, v, lo, hi, stable = self.quotient, self.found[VALUES], self.lo, self.hi, True
        for step in range(hi - lo):
            node = hi - 1 - step if backward else lo + step
            held = self.policy[node]
            best, best_size = quotient.look_ahead(held, v)
            for choice in range(quotient.choices[node], quotient.choices[node + 1]):
                if choice != held:
                    worth, size = quotient.look_ahead(choice, v)
                    if is_clear(worth - best, max(size, best_size)):
                        best, best_size, stable = worth, size, False
                        self.policy[node] = choice
            if not stable:
                v[node] = best
        return stable
