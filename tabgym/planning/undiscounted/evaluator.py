"""The values of a policy on one component, without leaving compiled code."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.mdp.components import ComponentSearch
from tabgym.planning.undiscounted.quotient import Quotient
from tabgym.support.arrays import Floats, Ints


@unchecked
class Evaluator(Compilable):
    """Splits the policy's own graph into loops, and eliminates each without subtraction.

    It is made for many small or thin components, and gives up early where rows fill in. `Chain`
    costs more to call, and takes those.
    """

    def __init__(self, quotient: Quotient) -> None:
        size, room = quotient.n_nodes, 4 * len(quotient.target) + 200_000
        self.quotient, self.search = quotient, ComponentSearch(size)
        self.begin, self.end = np.empty(size, np.int64), np.empty(size, np.int64)
        self.place, self.rows = np.empty(size, np.int64), np.empty(size + 1, np.int64)
        self.column, self.weight = np.empty(room, np.int64), np.empty(room)
        self.row, self.leaving, self.paid = np.empty(size), np.empty(size), np.empty(size)
        self.later = np.empty(size, np.int64)

    def evaluate(self, lo: int, hi: int, policy: Ints, pay: Floats, values: Floats) -> bool:
        """Set the values of the nodes from `lo` up to `hi`, but for those whose policy is -1.

        Returns False if that takes too much work, or some loop has no way out that floats can hold.
        """
        quotient, order, label = self.quotient, self.search.order, self.search.label
        for node in range(lo, hi):
            self.begin[node] = quotient.edges[max(policy[node], 0)]
            self.end[node] = quotient.edges[policy[node] + 1]
        self.search.run(lo, hi, self.begin, self.end, quotient.target)
        start = lo
        while start < hi:
            node, stop = order[start], start + 1
            while stop < hi and label[order[stop]] == start:
                stop += 1
            if stop > start + 1:
                if not self.eliminate(lo, start, stop, policy, pay, values):
                    return False
                self.substitute(start, stop, values)
            elif policy[node] >= 0:
                values[node] = pay[policy[node]] + quotient.expected(policy[node], values)
            start = stop
        return True

    def eliminate(
        self, lo: int, start: int, stop: int, policy: Ints, pay: Floats, values: Floats
    ) -> bool:
        """Write each node of a loop in terms of the later ones, or else return False."""
        quotient, order, row, size = self.quotient, self.search.order, self.row, stop - start
        for i in range(size):
            self.place[order[start + i]], row[i] = i, 0.0
        used, budget = 0, 3000 * size
        self.rows[0] = 0
        for i in range(size):
            choice = policy[order[start + i]]
            paid, leaving, earliest, count = pay[choice], quotient.ending[choice], i, 0
            for edge in range(quotient.edges[choice], quotient.edges[choice + 1]):
                other, chance = quotient.target[edge], quotient.chance[edge]
                if other >= lo and self.search.label[other] == start:
                    earliest = min(earliest, int(self.place[other]))
                    count = self.add(i, self.place[other], chance, count)
                else:
                    paid += chance * values[other]
                    leaving += chance
            budget -= i - earliest
            for j in range(earliest, i):
                chance, row[j] = row[j], 0.0
                if chance > 0:
                    paid += chance * self.paid[j]
                    leaving += chance * self.leaving[j]
                    budget -= int(self.rows[j + 1] - self.rows[j])
                    for entry in range(self.rows[j], self.rows[j + 1]):
                        count = self.add(i, self.column[entry], chance * self.weight[entry], count)
            moving, row[i] = leaving, 0.0
            for k in range(count):
                moving += row[self.later[k]]
            if moving < 1e-250 or budget < 0 or used + count > len(self.column):
                return False
            for k in range(count):
                column = self.later[k]
                self.column[used], self.weight[used] = column, row[column] / moving
                row[column] = 0.0
                used += 1
            self.paid[i], self.leaving[i], self.rows[i + 1] = paid / moving, leaving / moving, used
        return True

    def substitute(self, start: int, stop: int, values: Floats) -> None:
        """Find the values of an eliminated loop, from its last node to its first."""
        for i in range(stop - start - 1, -1, -1):
            for entry in range(self.rows[i], self.rows[i + 1]):
                self.paid[i] += self.weight[entry] * self.paid[self.column[entry]]
            values[self.search.order[start + i]] = self.paid[i]

    def add(self, i: int, column: int, chance: float, count: int) -> int:
        """Add to an entry of row `i`. Returns how many later columns the row now has."""
        if column > i and self.row[column] == 0 and chance > 0:
            self.later[count] = column
            count += 1
        self.row[column] += chance
        return count
