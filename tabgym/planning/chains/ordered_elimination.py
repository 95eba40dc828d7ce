"""Elimination without subtraction for thin chains, to be called from inside a compiled loop.

It takes the states in the order given and serves one right-hand side, so it needs no preparation.
`Equations` finds a good order and keeps its factors, which pays only where rows would fill in.
"""

import numpy as np

from tabgym.compiler import Compilable, unchecked


@unchecked
class OrderedElimination(Compilable):
    """Writes each row as x = paid + Σ weight × x(later), and then solves from the last row back.

    After `clear`, take the rows in order: `add` each move, and then `eliminate`. After
    `substitute`, `paid` is the solution.

    Args:
        size: The most rows.
        room: The most entries that they can have in all.
        negligible: Chances up to this are dropped.

    Attributes:
        first: The entries of row i in `later` and `weight` run from `first[i]` to `first[i + 1]`.
        leaving: Each row's chance of ending before it reaches a later one.
        chances: The row that is being written, with a place for every other.
        used, work: The entries and the multiplications so far.
    """

    def __init__(self, size: int, room: int, negligible: float = 0.0) -> None:
        self.first, self.negligible = np.zeros(size + 1, np.uint32), negligible
        self.later, self.weight = np.empty(room, np.uint32), np.empty(room)
        self.paid, self.leaving, self.chances = np.zeros(size), np.zeros(size), np.zeros(size)
        self.used = self.work = 0

    def clear(self) -> None:
        """Begin again at row 0."""
        self.used = self.work = 0

    def add(self, row: int, target: int, chance: float) -> None:
        """Add a move from the present row. Staying put takes whatever chance is left."""
        if target != row and chance > self.negligible:
            if target > row and self.chances[target] == 0:
                self.later[self.used] = target
                self.used += 1
            self.chances[target] += chance

    def eliminate(self, row: int, earliest: int, paid: float, leaving: float) -> bool:
        """Put in the rows from `earliest`, the first that `row` moves to.

        Returns False if the row's chance of going anywhere else is too small to divide by.
        """
        self.work += row - earliest
        for earlier in range(earliest, row):
            chance, self.chances[earlier] = self.chances[earlier], 0.0
            if chance > 0:
                paid += chance * self.paid[earlier]
                leaving += chance * self.leaving[earlier]
                self.work += int(self.first[earlier + 1]) - int(self.first[earlier])
                for entry in range(self.first[earlier], self.first[earlier + 1]):
                    self.add(row, int(self.later[entry]), chance * self.weight[entry])
        # Summing this keeps the digits that 1 minus the chance of staying would lose.
        moving, entries = leaving, range(int(self.first[row]), self.used)
        for entry in entries:
            self.weight[entry] = self.chances[self.later[entry]]
            self.chances[self.later[entry]] = 0.0
            moving += self.weight[entry]
        if moving < 1e-250:
            return False
        for entry in entries:
            self.weight[entry] /= moving
        self.paid[row], self.leaving[row] = paid / moving, leaving / moving
        self.first[row + 1] = self.used
        return True

    def substitute(self, size: int) -> None:
        """Turn `paid` into the values of the first `size` rows."""
        for row in range(size - 1, -1, -1):
            for entry in range(self.first[row], self.first[row + 1]):
                self.paid[row] += self.weight[entry] * self.paid[self.later[entry]]
