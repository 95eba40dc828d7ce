"""The values of a policy on one component, without leaving compiled code."""

import sys

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.compiler.program import lacks_compiler
from tabgym.planning.chains.ordered_elimination import OrderedElimination
from tabgym.planning.criteria.total.quotient import Quotient
from tabgym.planning.graphs.components import ComponentSearch
from tabgym.support.aliases import Floats, Ints

# Past this many multiplications for each node of a loop, `Chain` is the quicker.
WORK_PER_NODE = 3000
# With no compiler, it is the quicker past this many for the whole loop.
WORK_IN_PYTHON = 20_000


@unchecked
class Evaluator(Compilable):
    """Splits the policy's own graph into loops, and eliminates each without subtraction.

    It is made for many small or thin components, and gives up early where rows fill in. `Chain`
    costs more to call, and takes those.
    """

    def __init__(self, quotient: Quotient) -> None:
        size, self.room = quotient.n_nodes, 4 * len(quotient.target) + 200_000
        self.quotient, self.search = quotient, ComponentSearch(size)
        self.begin, self.end, self.place = np.empty((3, size), np.int64)
        is_slow = lacks_compiler(Evaluator.evaluate, work=100 * len(quotient.target))
        self.most_work = WORK_IN_PYTHON if is_slow else sys.maxsize
        # The row that passes `room` is finished before that is noticed.
        self.rows = OrderedElimination(size, self.room + size)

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
                if not self.solve_loop(lo, start, stop, policy, pay, values):
                    return False
            elif policy[node] >= 0:
                values[node] = pay[policy[node]] + quotient.expected(policy[node], values)
            start = stop
        return True

    def solve_loop(
        self, lo: int, start: int, stop: int, policy: Ints, pay: Floats, values: Floats
    ) -> bool:
        """Set the values of the nodes in `search.order[start:stop]`, or else return False."""
        quotient, order, rows, size = self.quotient, self.search.order, self.rows, stop - start
        for row in range(size):
            self.place[order[start + row]] = row
        rows.clear()
        most_work = min(WORK_PER_NODE * size, self.most_work)
        for row in range(size):
            choice = policy[order[start + row]]
            paid, leaving, earliest = pay[choice], quotient.ending[choice], row
            for edge in range(quotient.edges[choice], quotient.edges[choice + 1]):
                other, chance = quotient.target[edge], quotient.chance[edge]
                if other >= lo and self.search.label[other] == start:
                    rows.add(row, int(self.place[other]), chance)
                    earliest = min(earliest, int(self.place[other]))
                else:
                    paid += chance * values[other]
                    leaving += chance
            has_way_out = rows.eliminate(row, earliest, paid, leaving)
            if not has_way_out or rows.work > most_work or rows.used > self.room:
                return False
        rows.substitute(size)
        for row in range(size):
            values[order[start + row]] = rows.paid[row]
        return True
