"""The total reward, for γ = 1 with no horizon."""

import numpy as np

from tabgym.errors import UnboundedError
from tabgym.mdp import MDP
from tabgym.planning.bellman import TIE, q_from_v
from tabgym.planning.criteria.base import Answer, Criterion
from tabgym.planning.criteria.shortest_path import ShortestPath
from tabgym.planning.estimate import Estimate
from tabgym.planning.linear_system import Chain
from tabgym.support.arrays import Floats, Ints


class Total(Criterion):
    """Stops once the values have settled, and finishes with exact policy iteration.

    No contraction bounds the error, so `error_bound` is inf. Policies are those of `ShortestPath`.

    Raises:
        UnboundedError: If some total reward is not finite, so that no method would converge.
    """

    def __init__(self, mdp: MDP, gamma: float, tol: float | None) -> None:
        super().__init__(mdp, gamma, tol)
        self.paths = ShortestPath(mdp)
        self.mdp = self.paths.mdp
        if self.paths.may_gain_for_ever:  # Policy iteration raises if it meets a gaining loop.
            self.paths.optimum(self.paths.proper_policy())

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
        return bool(residual <= max(self.tol or 0, TIE * np.abs(estimate.v).max()))

    def answer(self, estimate: Estimate) -> Answer:
        """The exact values of a policy that no change of action improves."""
        policy = self.greedy_policy(estimate.v) if estimate.policy is None else estimate.policy
        return self._for_given_mdp(*self.paths.optimum(policy))

    def answer_as_is(self, estimate: Estimate) -> Answer:
        """The estimate and its greedy policy, with no exact finish."""
        policy = self.paths.without_stops(self.greedy_policy(estimate.v))
        return self._for_given_mdp(estimate.v, policy)

    @staticmethod
    def error_per_change(mdp: MDP, chain: Chain, gamma: float) -> float:
        """The most steps expected before rewards cease. Refuses a policy whose rewards never do."""
        if (endless := ~np.isfinite(chain.values(1.0))).any():
            raise UnboundedError(
                f"at gamma=1 this policy's total reward from "
                f"{mdp.describe_state(endless.argmax())} is unbounded, so sweeps would never "
                "settle; use gamma < 1, or the direct method"
            )
        return chain.longest_wait()

    def _for_given_mdp(self, v: Floats, policy: Ints) -> Answer:
        """Put back the states that can only lose for ever, which the methods never saw."""
        doomed, mdp = self.paths.doomed, self.given_mdp
        v, policy = np.where(doomed, -np.inf, v), np.where(doomed, mdp.legal.argmax(axis=1), policy)
        return Answer(v, q_from_v(mdp, v, 1.0), policy, np.inf)
