"""A model rewritten for γ = 1: in topological order, with its free loops collapsed."""

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.planning.criteria.total.shortest_path import ShortestPath
from tabgym.planning.precision import EPS
from tabgym.support.aliases import Array, Bools, Floats, Ints

STOP = -1


@unchecked
class Quotient(Compilable):
    """*Nodes* with *choices*, where no choice leads to its own node or to a later component.

    A node is a state, or a set of states between which a policy can move for free. A choice is a
    pair repeated until it leaves the node, or `STOP`. Dividing by the chance of leaving, which is
    a sum and not a difference, keeps even the rarest way out exact.

    Attributes:
        node_of: The node of each state.
        component: For each node, the first node of its strongly connected component.
        choices: Those of node n run from `choices[n]` up to `choices[n + 1]`.
        edges: Likewise, where each choice's entries of `target` and `chance` begin.
        pair, reward, ending: Each choice's pair, expected reward and chance of ending.
        stake: Each choice's expected absolute reward, which its rounding depends on.
        unit: For each choice, the share of its terms that rounding can add to a look-ahead.
    """

    def __init__(self, paths: ShortestPath) -> None:
        mdp, (order, label) = paths.mdp, paths.components
        n_outcomes, most = len(mdp.outcomes.pair), np.count_nonzero(mdp.legal) + mdp.n_states
        self.n_nodes, self.n_actions = 0, mdp.n_actions
        self.node_of, self.component = np.empty_like(order), np.empty_like(order)
        self.choices, self.edges = np.zeros(len(order) + 1, np.int64), np.zeros(most + 1, np.int64)
        self.pair, self.reward = np.empty(most, np.int64), np.empty(most)
        self.ending, self.stake, self.unit = np.empty((3, most))
        self.target, self.chance = np.empty(n_outcomes, np.int64), np.empty(n_outcomes)
        if paths.can_stop.any():
            order = order[np.lexsort((paths.free_label[order], label[order]))]
        stops, work = paths.can_stop | ~mdp.live, 5 * n_outcomes
        run_kernel(Quotient.number, self, order, label, paths.free_label, work=work)
        run_kernel(Quotient.fill, self, order, stops, mdp.first, *mdp.outcomes[1:], work=work)

    def number(self, order: Ints, label: Ints, free_label: Ints) -> None:
        """Give the states their nodes."""
        node, start, before = -1, 0, -1
        for state in order:
            if before < 0 or free_label[state] != free_label[before]:
                node += 1
                if before < 0 or label[state] != label[before]:
                    start = node
                self.component[node] = start
            self.node_of[state], before = node, int(state)
        self.n_nodes = node + 1

    def fill(
        self,
        order: Ints,
        stops: Bools,
        first: Array,
        chance: Floats,
        next_state: Array,
        reward: Floats,
        terminated: Bools,
    ) -> None:
        """Write the choices of each node. Stopping comes last, so that it loses ties."""
        choice, edge = 0, 0
        for place in range(len(order)):
            state = order[place]
            node = self.node_of[state]
            for pair in range(state * self.n_actions, (state + 1) * self.n_actions):
                paid, stake, ending, leaving, begun = 0.0, 0.0, 0.0, 0.0, edge
                for outcome in range(first[pair], first[pair + 1]):
                    p, other = float(chance[outcome]), self.node_of[next_state[outcome]]
                    paid += p * float(reward[outcome])
                    stake += p * abs(float(reward[outcome]))
                    if terminated[outcome]:
                        ending += p
                        leaving += p
                    elif other != node:
                        self.target[edge], self.chance[edge] = other, p
                        leaving += p
                        edge += 1
                if leaving == 0:
                    continue
                if leaving != 1:
                    paid, stake, ending = paid / leaving, stake / leaving, ending / leaving
                    for entry in range(begun, edge):
                        self.chance[entry] /= leaving
                self.unit[choice] = (2 * (int(first[pair + 1]) - int(first[pair])) + 3) * EPS
                self.pair[choice], self.reward[choice] = pair, paid
                self.ending[choice], self.stake[choice] = ending, stake
                choice += 1
                self.edges[choice] = edge
            if stops[state] and (place + 1 == len(order) or self.node_of[order[place + 1]] != node):
                self.pair[choice], self.reward[choice] = STOP, 0.0
                self.ending[choice], self.stake[choice] = 1.0, 0.0
                self.unit[choice] = 3 * EPS
                choice += 1
                self.edges[choice] = edge
            self.choices[node + 1] = choice

    def expected(self, choice: int, values: Floats) -> float:
        """The mean of `values` after a choice, in which an ending counts as 0."""
        total = 0.0
        for edge in range(self.edges[choice], self.edges[choice + 1]):
            total += self.chance[edge] * values[self.target[edge]]
        return total

    def look_ahead(self, choice: int, values: Floats) -> tuple[float, float]:
        """The worth of a choice, and the sum of the sizes of its terms."""
        return self.plus_expected(choice, values, self.reward[choice], self.stake[choice])

    def plus_expected(
        self, choice: int, values: Floats, total: float, size: float
    ) -> tuple[float, float]:
        """Add the terms of `expected` to `total`, and their sizes to `size`."""
        for edge in range(self.edges[choice], self.edges[choice + 1]):
            term = self.chance[edge] * values[self.target[edge]]
            total += term
            size += abs(term)
        return total, size
