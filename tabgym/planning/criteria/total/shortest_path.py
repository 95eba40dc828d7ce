"""What γ = 1 needs: policies that end, loops that cost nothing, and proof of unboundedness.

A state that can loop for ever on zero rewards is given the extra choice to *stop*, worth 0 and
written -1. That leaves a shortest-path problem, in which only *proper* policies matter: those that
surely end or stop. Strict improvement keeps a policy proper unless a loop gains without limit.
"""

from typing import Any

import numpy as np

from tabgym.errors import UnboundedError
from tabgym.mdp import MDP
from tabgym.mdp.reachability import distances, mix
from tabgym.planning.bellman import best_values, q_from_v
from tabgym.planning.chains.chain import Chain
from tabgym.planning.graphs.components import (
    end_components,
    pairs_inside,
    strong_components,
    surviving_pairs,
)
from tabgym.planning.greedy import first_best
from tabgym.policies.tables import one_hot
from tabgym.policies.ties import TIE
from tabgym.support.aliases import Bools, Floats, Ints
from tabgym.support.messages import Keyword, Message

_BOUNDED = Message("use gamma < 1 or a horizon, or ", Keyword("criterion", "average"))


def endless_gain(mdp: MDP, state: Any) -> UnboundedError:
    """The error for a state on a loop that gains."""
    return UnboundedError(
        Message(
            f"at gamma=1 the total reward is unbounded: from {mdp.describe_state(state)} a "
            "policy can gain for ever; ",
            _BOUNDED,
        )
    )


class ShortestPath:
    """An MDP prepared for γ = 1.

    Attributes:
        doomed: States, none of them reachable, from which every policy may lose for ever.
        mdp: The model without the actions that may lead to those.
        components: Its strongly connected components.
        free: The pairs that loop for ever on zero rewards.
        free_label: A label that states share if those pairs lead between them.
        can_stop: The states that have such a pair.
        gaining: The pairs that pay and can be repeated for ever.
    """

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.components = mdp, strong_components(mdp)
        endless, label = end_components(mdp, mdp.legal, self.components.label)
        self.free, self.free_label, self.gaining = endless, label, endless
        self.can_stop: Bools = np.zeros(mdp.n_states, bool)
        self.doomed: Bools = np.zeros(mdp.n_states, bool)
        if not endless.any():
            return
        self.gaining = endless & (mdp.reward > 0)
        if mdp.reward[endless].any():
            self.free, self.free_label = end_components(mdp, endless & (mdp.reward == 0), label)
        self.can_stop = np.asarray(self.free.any(axis=1))
        self._drop_doomed(endless, label)
        if (pumps := pairs_inside(mdp, self.gaining, self.free_label)).any():
            raise endless_gain(mdp, pumps.any(axis=1).argmax())

    def _drop_doomed(self, endless: Bools, label: Ints) -> None:
        """An end component is safe if it can stop, or has a way out that is safe."""
        mdp, stops = self.mdp, np.bincount(label[self.can_stop], minlength=len(label)) > 0
        ways_out = surviving_pairs(mdp, mdp.legal & ~endless, label, stops)
        is_safe = stops | (np.bincount(label[ways_out.any(axis=1)], minlength=len(label)) > 0)
        self.doomed = mdp.live & ~is_safe[label]
        if not self.doomed.any():
            return
        # A walled-off cell that only ever costs is simply worth -inf.
        if (refused := self.doomed & (mdp.reachable | self.gaining.any(axis=1))).any():
            # If possible, name a state that is on the loop itself.
            state = np.argmax(refused * (1 + endless.any(axis=1)))
            raise UnboundedError(
                Message(
                    f"at gamma=1 the total reward from {mdp.describe_state(state)} is "
                    "unbounded or has no limit: whatever is done there, the episode may "
                    "never end and rewards never cease; ",
                    _BOUNDED,
                )
            )
        self.mdp = mdp.restricted(ways_out | (endless & ~self.doomed[:, None]))
        self.components = strong_components(self.mdp)

    def proper_policy(self, v: Floats | None = None) -> Ints:
        """A proper policy that is greedy for `v` where it can be, and ends rather than stops."""
        mdp, policy = self.mdp, np.full(self.mdp.n_states, -1)
        settled, nowhere = ~mdp.live, np.zeros(mdp.n_states, bool)
        # Each stage has the pairs to use and the states to stop in, for those still unsettled.
        stages = [(mdp.legal, nowhere)]
        if v is not None:
            q = q_from_v(mdp, v, 1.0)
            top = np.where(self.can_stop, np.maximum(best_values(mdp, q), 0), best_values(mdp, q))
            slack = self._slack(v, q)
            tied = q >= (top - slack)[:, None]
            stages = [(tied, nowhere), (tied, self.can_stop & (top <= slack))]
        for pairs, stops in [*stages, (mdp.legal, self.can_stop)]:
            if not settled.all():
                settled = self._head_for(settled | stops, pairs, policy)
        return policy

    def mended(self, policy: Ints, fallback: Ints) -> Ints:
        """`policy` where it can end, and the proper `fallback` elsewhere: together, proper."""
        return np.where(Chain(self.mdp, one_hot(self.mdp, policy)).can_end(), policy, fallback)

    def improved(self, policy: Ints, v: Floats, q: Floats) -> Ints:
        """A strictly better proper policy, or the same one."""
        top, slack = best_values(self.mdp, q), self._slack(v, q)
        better = np.where(top > v + slack, first_best(self.mdp, q), policy)
        better[self.can_stop & (np.maximum(top, v) < -slack)] = -1
        chain = Chain(self.mdp, one_hot(self.mdp, better))
        ends = chain.can_end()
        if not ends.all() and (state := chain.state_gaining_for_ever()) is not None:
            raise endless_gain(self.mdp, state)
        return np.where(ends, better, policy)

    def policy_taking(self, pairs: Ints) -> Ints:
        """The policy that takes `pairs`, at most one from each free loop; -1 stands for none.

        The other states of such a loop head for that pair. A loop without one is never left.
        """
        policy = np.full(self.mdp.n_states, -1)
        states, actions = np.divmod(pairs[pairs >= 0], self.mdp.n_actions)
        policy[states] = actions
        if (looping := self.can_stop & (policy < 0)).any():
            policy[looping] = self.free[looping].argmax(axis=1)
            self._head_for(~looping, self.free, policy)
        return policy

    def without_stops(self, policy: Ints) -> Ints:
        """Replace each stop by a free loop, and keep to it in every state that it visits."""
        looping = np.where(self.can_stop, self.free.argmax(axis=1), -1)
        edges = mix(one_hot(self.mdp, looping), self.mdp.continuing)
        return np.where(distances(edges, self.can_stop & (policy < 0)) < np.inf, looping, policy)

    def _slack(self, v: Floats, q: Floats) -> Floats:
        """For each state, how far rounding may have moved its value or that of its best action."""
        sizes = np.abs(self.mdp.reward) + (self.mdp.continuing @ np.abs(v)).reshape(q.shape)
        return np.asarray(TIE * np.maximum(np.abs(v), sizes[np.arange(len(v)), q.argmax(axis=1)]))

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
        may_get_closer = np.bincount(pair[closer], minlength=pairs.size) > 0
        progress = pairs & may_get_closer.reshape(pairs.shape)
        # Of those that may get closer, take the likeliest to: the others can take for ever.
        expected = np.where(progress, (mdp.continuing @ steps).reshape(pairs.shape), np.inf)
        policy[reached & ~goals] = expected.argmin(axis=1)[reached & ~goals]
        return reached
