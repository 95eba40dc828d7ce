"""The total reward, for γ = 1 with no horizon."""

import numpy as np

from tabgym.compiler import run_kernel, unchecked
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.mdp import MDP
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.base import Answer, Criterion
from tabgym.planning.criteria.estimate import Estimate
from tabgym.planning.criteria.total.optimum import Optimum, find_optimum
from tabgym.planning.criteria.total.shortest_path import ShortestPath
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Array, Bools, Floats, Ints
from tabgym.support.messages import Keyword, Message

# With no `tol`, sweeps have settled when the residual is this share of the largest value.
SETTLED = 1e-9
# Sweeps that fail to halve the residual in this many, plus one for each state, are hopeless.
PATIENCE = 1000


class TotalReward(Criterion):
    """Stops once the values have settled, and finishes with policy iteration and a proof.

    Policies are those of `ShortestPath`.

    Raises:
        UnboundedError: If some total reward is not finite, so that no method would converge.
    """

    def __init__(self, mdp: MDP, gamma: float, tol: float | None) -> None:
        super().__init__(mdp, gamma, tol)
        self.paths = ShortestPath(mdp)
        self.mdp = self.paths.mdp
        self._optimum: Optimum | None = None
        self._halved_to, self._waited = np.inf, 0
        if self.paths.gaining.any():
            self.optimum()  # This raises if some loop gains on the whole.

    def optimum(self, start: Ints | None = None, limit: int | None = None) -> Optimum:
        """The proven solution of `mdp`, found once, by improving on the policy `start`."""
        if self._optimum is None:
            self._optimum = find_optimum(self.paths, self.tol, start, limit)
        return self._optimum

    def initial_values(self, *, evaluating: bool = False) -> Floats:
        """Zeros where those are safe: from above, sweeps can stick at a wrong fixed point."""
        if evaluating or (self.mdp.reward > 0).any():
            return self.pessimistic_values()
        return np.zeros(self.mdp.n_states)

    def pessimistic_values(self) -> Floats:
        """Zeros if nothing costs, and otherwise the values of a proper policy."""
        if (self.mdp.reward >= 0).all():
            return np.zeros(self.mdp.n_states)
        return self.evaluate(np.where(self.paths.can_stop, -1, self.paths.proper_policy())).v

    def optimistic_values(self) -> Floats:
        """`initial_values`, which are optimistic if nothing pays."""
        return self.initial_values()

    def initial_policy(self, estimate: Estimate, wanted: Ints | None = None) -> Ints:
        """A proper policy, which follows `wanted` wherever that can end."""
        proper = self.paths.proper_policy()
        return proper if wanted is None else self.paths.mended(wanted, proper)

    def improve(self, policy: Ints, v: Floats, q: Floats) -> Ints:
        """A strictly better proper policy, or the same one."""
        return self.paths.improved(policy, v, q)

    def greedy_policy(self, v: Floats) -> Ints:
        """A proper policy that is greedy where it can be."""
        return self.paths.proper_policy(v)

    def is_met(self, estimate: Estimate, *, stalled: bool) -> bool:
        """Policy iteration goes on until it stalls, and sweeps until the residual is small."""
        if stalled or estimate.policy is not None:
            return stalled
        residual = np.abs(estimate.best - estimate.v).max()
        self._waited += 1
        if residual <= self._halved_to / 2:
            self._halved_to, self._waited = residual, 0
        size = np.abs(estimate.v).max()
        enough = SETTLED * size if self.tol is None else max(self.tol, TIE * size)
        return bool(residual <= enough) or self._waited > PATIENCE + self.mdp.n_states

    def answer(self, estimate: Estimate) -> Answer:
        """The values of a policy that no change of action improves, with their proven bound."""
        if self._optimum is None:
            policy = estimate.policy
            self.optimum(self.greedy_policy(estimate.v) if policy is None else policy)
        v, policy, bound, _ = self.optimum()
        if self.tol is not None and bound > self.tol:
            raise ConvergenceError(
                f"floating point cannot prove tol={self.tol:g} for these values at gamma=1: "
                f"the best bound is {bound:.2g}, so raise tol or leave it unset"
            )
        return self._for_given_mdp(v, policy, bound)

    def answer_as_is(self, estimate: Estimate) -> Answer:
        """The estimate and its greedy policy. The bound is its distance from the proven values."""
        policy = self.greedy_policy(estimate.v)
        try:
            optimum = self.optimum(policy)
            bound = (optimum.error_bound + np.abs(optimum.v - estimate.v).max()) * (1 + TIE)
        except ConvergenceError:
            bound = np.inf
        return self._for_given_mdp(estimate.v, self.paths.without_stops(policy), float(bound))

    @staticmethod
    def error_per_change(chain: Chain, gamma: float) -> float:
        """The most steps expected before rewards cease. Refuses a policy whose rewards never do."""
        if (endless := ~np.isfinite(chain.values(1.0))).any():
            raise UnboundedError(
                Message(
                    "at gamma=1 this policy's total reward from "
                    f"{chain.mdp.describe_state(endless.argmax())} is unbounded, so sweeps "
                    "would never settle; use gamma < 1, ",
                    Keyword("criterion", "average"),
                    " or the direct method",
                )
            )
        return chain.longest_wait()

    def _for_given_mdp(self, v: Floats, policy: Ints, bound: float) -> Answer:
        """Put back the states that can only lose for ever, which the methods never saw."""
        doomed, mdp = self.paths.doomed, self.given_mdp
        if doomed.any():
            v = np.where(doomed, -np.inf, v)
            policy = np.where(doomed, mdp.legal.argmax(axis=1), policy)
        # `q_from_v` would build the model's matrix, which can take as long as the whole solve.
        q = np.empty(mdp.legal.size)
        run_kernel(_look_ahead, mdp.first, *mdp.outcomes[1:], v, q, work=len(mdp.outcomes.pair))
        return Answer(v, q.reshape(mdp.legal.shape), policy, bound)


@unchecked
def _look_ahead(
    first: Array, chance: Floats, target: Array, reward: Floats, ends: Bools, v: Floats, q: Floats
) -> None:
    for pair in range(len(q)):
        total = 0.0 if first[pair] < first[pair + 1] else -np.inf
        for outcome in range(first[pair], first[pair + 1]):
            following = 0.0 if ends[outcome] else v[target[outcome]]
            total += chance[outcome] * (reward[outcome] + following)
        q[pair] = total
