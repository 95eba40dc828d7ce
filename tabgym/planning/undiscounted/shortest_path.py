"""What γ = 1 needs: policies that end, loops that cost nothing, and proof of unboundedness.

A state that can loop for ever on zero rewards is given the extra choice to *stop*, worth 0 and
written -1. That leaves a shortest-path problem, in which only *proper* policies matter: those that
surely end or stop. Strict improvement keeps a policy proper unless a loop gains without limit.
"""

import numpy as np

from tabgym.errors import UnboundedError
from tabgym.mdp import MDP
from tabgym.mdp.graph import closed_pairs, distances, mix
from tabgym.planning.bellman import TIE, best_values, first_best, one_hot, q_from_v
from tabgym.planning.linear_system import Chain
from tabgym.support.arrays import Bools, Floats, Ints


class ShortestPath:
    """An MDP prepared for γ = 1.

    Attributes:
        doomed: States, none of them reachable, from which every policy may lose for ever.
        mdp: The model without the actions that may lead to those.
        free: The pairs that loop for ever on zero rewards.
    """

    def __init__(self, mdp: MDP) -> None:
        endless = closed_pairs(mdp.continuing, mdp.legal & (mdp.ending == 0))
        self.free = closed_pairs(mdp.continuing, endless & (mdp.reward == 0))
        self.can_stop: Bools = np.asarray(self.free.any(axis=1))
        gaining = (endless & (mdp.reward > 0)).any(axis=1)
        self.may_gain_for_ever = bool(gaining.any())
        safe = self._safe_pairs(mdp)
        self.doomed: Bools = mdp.live & ~safe.any(axis=1)
        # A walled-off cell that only ever costs is simply worth -inf.
        if self.doomed.any() and (refused := self.doomed & (mdp.reachable | gaining)).any():
            endless_states = refused & endless.any(axis=1)
            raise UnboundedError(
                f"at gamma=1 the total reward from {mdp.describe_state(endless_states.argmax())} "
                "is unbounded or has no limit: whatever is done there, the episode may never end "
                "and rewards never cease; use gamma < 1 or a horizon"
            )
        self.mdp = mdp.restricted(safe) if self.doomed.any() else mdp

    def proper_policy(self, v: Floats | None = None) -> Ints:
        """A proper policy that is greedy for `v` where it can be, and ends rather than stops."""
        mdp, policy = self.mdp, np.full(self.mdp.n_states, -1)
        settled, nowhere = ~mdp.live, np.zeros(mdp.n_states, bool)
        stages = [(mdp.legal, nowhere)]
        if v is not None:
            q = q_from_v(mdp, v, 1.0)
            top = np.where(self.can_stop, np.maximum(best_values(mdp, q), 0), best_values(mdp, q))
            tied = q >= (top - self._slack(v))[:, None]
            stages = [(tied, nowhere), (tied, self.can_stop & (top <= self._slack(v)))]
        for pairs, stops in [*stages, (mdp.legal, self.can_stop)]:
            if not settled.all():
                settled = self._head_for(settled | stops, pairs, policy)
        return policy

    def mended(self, policy: Ints, fallback: Ints) -> Ints:
        """`policy` where it can end, and the proper `fallback` elsewhere: together, proper."""
        return np.where(Chain(self.mdp, one_hot(self.mdp, policy)).can_end(), policy, fallback)

    def improved(self, policy: Ints, v: Floats, q: Floats) -> Ints:
        """A strictly better proper policy, or the same one."""
        top, slack = best_values(self.mdp, q), self._slack(v)
        better = np.where(top > v + slack, first_best(self.mdp, q), policy)
        better[self.can_stop & (np.maximum(top, v) < -slack)] = -1
        chain = Chain(self.mdp, one_hot(self.mdp, better))
        ends = chain.can_end()
        if not ends.all() and (gaining := chain.values(1.0) == np.inf).any():
            # Name a state on the loop itself, and one that is paid there.
            state = np.argmax(gaining * (1 + chain.trapped * (1 + (chain.r > 0))))
            raise UnboundedError(
                f"at gamma=1 the total reward is unbounded: from {self.mdp.describe_state(state)} "
                "a policy can gain for ever; use gamma < 1 or a horizon"
            )
        return np.where(ends, better, policy)

    def optimum(self, policy: Ints) -> tuple[Floats, Ints]:
        """Policy iteration from a proper policy. Returns V* and an optimal policy with no stops."""
        seen = set()
        while (key := hash(policy.tobytes())) not in seen:  # Rounding could lead round in a circle.
            seen.add(key)
            v, last = Chain(self.mdp, one_hot(self.mdp, policy)).values(1.0), policy
            policy = self.improved(policy, v, q_from_v(self.mdp, v, 1.0))
        return v, self.without_stops(self._tidiest(last, v))

    def _tidiest(self, policy: Ints, v: Floats) -> Ints:
        """Prefer the first of tied actions, or else ending to stopping, if that earns as much."""
        for candidate in (first_best(self.mdp, q_from_v(self.mdp, v, 1.0)), self.proper_policy(v)):
            chain = Chain(self.mdp, one_hot(self.mdp, candidate))
            if (candidate == policy).all():
                break
            if chain.can_end().all() and (chain.values(1.0) >= v - 10 * self._slack(v)).all():
                return candidate
        return policy

    def without_stops(self, policy: Ints) -> Ints:
        """Replace each stop by a free loop, and keep to it in every state that it visits."""
        looping = np.where(self.can_stop, self.free.argmax(axis=1), -1)
        edges = mix(one_hot(self.mdp, looping), self.mdp.continuing)
        return np.where(distances(edges, self.can_stop & (policy < 0)) < np.inf, looping, policy)

    def _slack(self, v: Floats) -> float:
        return TIE * float(np.abs(v).max())

    def _safe_pairs(self, mdp: MDP) -> Bools:
        """The pairs after which some policy is proper."""
        safe = mdp.legal
        while True:
            exits = self.can_stop | (safe & (mdp.ending > 0)).any(axis=1)
            can_end = distances(mix(safe, mdp.continuing).T, exits) < np.inf
            if not safe[~can_end].any():
                return safe
            safe = closed_pairs(mdp.continuing, safe & can_end[:, None])

    def _head_for(self, goals: Bools, pairs: Bools, policy: Ints) -> Bools:
        """Point states that can reach an ending or `goals` by `pairs` that way; return all such."""
        mdp = self.mdp
        pairs = pairs & ~goals[:, None]
        exits = pairs & (mdp.ending > 0)
        steps = distances(mix(pairs, mdp.continuing).T, goals | exits.any(axis=1))
        reached = steps < np.inf
        steps = np.where(goals, 0, np.where(reached, steps + 1, mdp.n_states + 2))
        pair, _, next_state, _, terminated = mdp.outcomes
        closer = terminated | (steps[next_state] < steps[pair // mdp.n_actions])
        progress = pairs & (np.bincount(pair[closer], minlength=pairs.size) > 0).reshape(
            pairs.shape
        )
        # Of those that may get closer, take the likeliest to: the others can take for ever.
        expected = np.where(progress, (mdp.continuing @ steps).reshape(pairs.shape), np.inf)
        policy[reached & ~goals] = expected.argmin(axis=1)[reached & ~goals]
        return reached
