"""The policy from which a component's iteration starts."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.planning.criteria.total.quotient import Quotient
from tabgym.support.aliases import Bools, Ints


@unchecked
class FirstPolicy(Compilable):
    """Searches backward from the ways out of a component, so that the policy surely leaves it.

    Args:
        wanted: A flag for each pair to try before the others, or no flags at all.
    """

    def __init__(self, quotient: Quotient, wanted: Bools) -> None:
        self.quotient, self.wanted = quotient, wanted
        self.last_in, self.queue = np.empty((2, quotient.n_nodes), np.int64)
        self.earlier_in, self.source = np.empty((2, len(quotient.target)), np.int64)

    def choose(self, lo: int, hi: int, policy: Ints) -> None:
        """Set the policy of the nodes from `lo` up to `hi`."""
        quotient, choices, tail = self.quotient, self.quotient.choices, 0
        for node in range(lo, hi):
            self.last_in[node], policy[node] = -1, -1
        for node in range(lo, hi):
            for edge in range(quotient.edges[choices[node]], quotient.edges[choices[node + 1]]):
                other = quotient.target[edge]
                if other >= lo:
                    self.earlier_in[edge], self.source[edge] = self.last_in[other], node
                    self.last_in[other] = edge
        for attempt in range(0 if len(self.wanted) else 1, 2):
            head = tail
            for node in range(lo, hi):
                tail = self.visit(lo, node, policy, attempt == 0, tail)
            while head < tail:
                edge = self.last_in[self.queue[head]]
                head += 1
                while edge >= 0:
                    tail = self.visit(lo, self.source[edge], policy, attempt == 0, tail)
                    edge = self.earlier_in[edge]

    def visit(self, lo: int, node: int, policy: Ints, only_wanted: bool, tail: int) -> int:
        """Give a new node the choice likeliest to reach a settled one. Returns the queue's end."""
        if policy[node] >= 0:
            return tail
        quotient, most = self.quotient, 0.0
        for choice in range(quotient.choices[node], quotient.choices[node + 1]):
            pair, closer = quotient.pair[choice], quotient.ending[choice]
            if pair < 0:
                closer = 1e-300  # Stopping is the last resort.
            if only_wanted and (pair < 0 or not self.wanted[pair]):
                continue
            for edge in range(quotient.edges[choice], quotient.edges[choice + 1]):
                if quotient.target[edge] < lo or policy[quotient.target[edge]] >= 0:
                    closer += quotient.chance[edge]
            if closer > most:
                policy[node], most = choice, closer
        if most == 0:
            return tail
        self.queue[tail] = node
        return tail + 1
