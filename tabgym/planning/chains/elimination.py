"""Solving a chain's equations by elimination, one strongly connected component at a time."""

from functools import cached_property

import numpy as np

from tabgym.compiler.availability import can_compile
from tabgym.planning.chains.factors import Factors, LogFactors
from tabgym.planning.chains.pattern import Pattern, elimination_order
from tabgym.planning.chains.superlu import SuperLU
from tabgym.support.aliases import Bools, Floats, Ints, Sparse

# In episodes shorter than this, a chance that underflows cannot matter.
LONGEST_WAIT = 1e200
# Python eliminates fewer moves than this in about the time that it takes to load the compiler.
FEW_MOVES = 3000


class Elimination:
    """The factored equations of `moves`, which lead only to the same or an earlier `component`.

    Factors that `may_fill_in` past what memory holds are always counted first, and may be refused.
    """

    def __init__(
        self, moves: Sparse, exits: Floats, component: Ints, *, may_fill_in: bool = False
    ) -> None:
        inside = np.repeat(component, np.diff(moves.indptr)) == component[moves.indices]
        inner, outer = keeping(moves, inside), keeping(moves, ~inside)
        self.order = order = elimination_order(inner, component)
        inner, outer = inner[order][:, order], outer[order][:, order]
        bounds = np.flatnonzero(np.diff(component[order], prepend=-1, append=-1))
        self.parts = inner, outer, exits[order] + outer.sum(axis=1), bounds
        needs_scipy = not (may_fill_in or moves.nnz < FEW_MOVES or can_compile())
        scipys = SuperLU(inner + outer, exits[order]) if needs_scipy else None
        self.factors = (
            scipys if scipys and scipys.is_accurate else Factors(*self.parts, self.pattern)
        )
        self.fits_floats = exits.min() > 1 / LONGEST_WAIT or bool(
            self._solved(self.factors, np.ones(len(exits)), False).max() < LONGEST_WAIT
        )

    @cached_property
    def pattern(self) -> Pattern:
        """Where our own factors have entries."""
        return Pattern(self.parts[0])

    @cached_property
    def log_factors(self) -> LogFactors:
        """The slower factors, which nothing overflows."""
        return LogFactors(*self.parts, self.pattern)

    def solve(self, r: Floats, transposed: bool) -> Floats:
        """The solution for one right-hand side; ±inf where it is too large for a float."""
        if self.fits_floats and np.isfinite(x := self._solved(self.factors, r, transposed)).all():
            return x
        gain, loss = (self.log_solve(np.maximum(side, 0), transposed) for side in (r, -r))
        with np.errstate(all="ignore"):
            size = np.exp(np.maximum(gain, loss) + np.log(-np.expm1(-np.abs(gain - loss))))
        return np.asarray(np.select([gain > loss, gain < loss], [size, -size], 0.0))

    def log_solve(self, r: Floats, transposed: bool) -> Floats:
        """The logarithm of the solution, for a right-hand side that is nowhere negative."""
        return self._solved(self.log_factors, r, transposed)

    def _solved(self, factors: Factors | SuperLU, r: Floats, transposed: bool) -> Floats:
        x = np.empty(len(r))
        with np.errstate(all="ignore"):
            x[self.order] = factors.solved(r[self.order], transposed)
        return x


def keeping(matrix: Sparse, entries: Bools) -> Sparse:
    """A copy of a sparse matrix with just the chosen entries, and none that is zero."""
    kept = matrix.copy()
    kept.data *= entries
    kept.eliminate_zeros()
    return kept
