"""Sparse elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

Gaussian elimination finds a pivot as 1 minus the chance of staying, which loses every digit when
leaving is rare. Here it is the sum of the chances of leaving, so every factor is accurate.
"""

import math

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.planning.chains.pattern import Pattern
from tabgym.support.aliases import Floats, Ints, Sparse


@unchecked
class Factors(Compilable):
    """The factors (pivot − lower)(I − upper) of each strongly connected component.

    Args:
        inner: The moves to other states of the same component, in order of elimination.
        outer: The moves to earlier components.
        leaving: Each state's chance of ending or of leaving its component.
        bounds: Where each component begins, and where the last one ends.
        pattern: Where the factors of `inner` have entries.
    """

    def __init__(
        self,
        inner: Sparse,
        outer: Sparse,
        leaving: Floats,
        bounds: Ints,
        pattern: Pattern,
    ) -> None:
        self.zero = float(self.encoded(np.zeros(1))[0])
        self.bounds, self.first, self.later = bounds, pattern.first, pattern.later
        self.outer_first, self.outer_state = _indices(outer)
        self.outer_chance = self.encoded(outer.data)
        self.lower, self.upper = np.empty(len(self.later)), np.empty(len(self.later))
        self.pivot = np.empty(len(leaving))
        moves = (*_indices(inner), self.encoded(inner.data), self.encoded(leaving))
        row, filled = np.full(len(leaving), self.zero), self.first.astype(np.int64)
        run_kernel(type(self).factor, self, pattern, *moves, row, filled, work=pattern.work)

    def solved(self, b: Floats, transposed: bool) -> Floats:
        """The solution for a right-hand side, as this class encodes numbers."""
        x, cls = self.encoded(b), type(self)
        work = 2 * len(self.later) + len(self.outer_state) + 3 * len(x)
        run_kernel(cls.substitute_transposed if transposed else cls.substitute, self, x, work=work)
        return x

    def encoded(self, numbers: Floats) -> Floats:
        """A copy of the numbers, in the form that the arithmetic below takes."""
        return np.array(numbers, float)

    def plus(self, a: float, b: float) -> float:
        """a + b."""
        return a + b

    def times(self, a: float, b: float) -> float:
        """a × b."""
        return a * b

    def over(self, a: float, b: float) -> float:
        """a / b, or NaN if b has underflowed."""
        return a / b if b > 0 else math.nan

    def factor(
        self,
        pattern: Pattern,
        first: Ints,
        target: Ints,
        chance: Floats,
        leaving: Floats,
        row: Floats,
        filled: Ints,
    ) -> None:
        """Rewrite each state's moves so that they pass through the states before it."""
        later, upper = self.later, self.upper
        for state in range(len(row)):
            for entry in range(first[state], first[state + 1]):
                row[target[entry]] = chance[entry]
            gone = leaving[state]
            for place in range(pattern.find_row(state), len(row)):
                earlier = pattern.stack[place]
                share, row[earlier] = row[earlier], self.zero
                self.lower[filled[earlier]] = share
                filled[earlier] += 1
                if share != self.zero:
                    gone = self.plus(gone, self.times(share, leaving[earlier]))
                    for entry in range(self.first[earlier], self.first[earlier + 1]):
                        to = later[entry]
                        row[to] = self.plus(row[to], self.times(share, upper[entry]))
            pivot, row[state] = gone, self.zero
            for entry in range(self.first[state], self.first[state + 1]):
                pivot = self.plus(pivot, row[later[entry]])
            for entry in range(self.first[state], self.first[state + 1]):
                upper[entry], row[later[entry]] = self.over(row[later[entry]], pivot), self.zero
            self.pivot[state], leaving[state] = pivot, self.over(gone, pivot)

    def substitute(self, x: Floats) -> None:
        """Turn rewards into values, starting with the components that lead to no other."""
        for component in range(len(self.bounds) - 1):
            begin, end = self.bounds[component], self.bounds[component + 1]
            for state in range(begin, end):
                self._gather(x, state, self.outer_first, self.outer_state, self.outer_chance)
                x[state] = self.over(x[state], self.pivot[state])
                self._scatter(x, state, self.first, self.later, self.lower)
            for state in range(end - 1, begin - 1, -1):
                self._gather(x, state, self.first, self.later, self.upper)

    def substitute_transposed(self, x: Floats) -> None:
        """Turn arrivals into visits, starting with the components that no other leads to."""
        for component in range(len(self.bounds) - 2, -1, -1):
            begin, end = self.bounds[component], self.bounds[component + 1]
            for state in range(begin, end):
                self._scatter(x, state, self.first, self.later, self.upper)
            for state in range(end - 1, begin - 1, -1):
                self._gather(x, state, self.first, self.later, self.lower)
                x[state] = self.over(x[state], self.pivot[state])
                self._scatter(x, state, self.outer_first, self.outer_state, self.outer_chance)

    def _gather(self, x: Floats, state: int, first: Ints, other: Ints, weight: Floats) -> None:
        total = x[state]
        for entry in range(first[state], first[state + 1]):
            total = self.plus(total, self.times(weight[entry], x[other[entry]]))
        x[state] = total

    def _scatter(self, x: Floats, state: int, first: Ints, other: Ints, weight: Floats) -> None:
        amount = x[state]
        for entry in range(first[state], first[state + 1]):
            x[other[entry]] = self.plus(x[other[entry]], self.times(weight[entry], amount))


@unchecked
class LogFactors(Factors):
    """The same on logarithms, for chances too small for a float. Nothing may be negative."""

    def encoded(self, numbers: Floats) -> Floats:
        """The logarithms of the numbers."""
        with np.errstate(divide="ignore"):
            return np.log(numbers)

    def plus(self, a: float, b: float) -> float:
        """The logarithm of a sum."""
        high, low = max(a, b), min(a, b)
        return high + math.log1p(math.exp(low - high)) if low > high - 40 else high

    def times(self, a: float, b: float) -> float:
        """The logarithm of a product."""
        return a + b

    def over(self, a: float, b: float) -> float:
        """The logarithm of a quotient."""
        return a - b


def _indices(matrix: Sparse) -> tuple[Ints, Ints]:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
