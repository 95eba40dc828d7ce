"""SciPy's elimination, for a machine on which ours would run in Python."""

from contextlib import suppress

import numpy as np

from tabgym.planning.chains.residual import residual
from tabgym.planning.precision import EPS
from tabgym.support.aliases import Floats, Sparse

# It subtracts, so its error grows with the steps to an ending. Up to the first number of steps
# that hardly shows, and up to the second a few corrections mend it.
SHORT_WAIT, LONG_WAIT = 1e3, 1e11


class SuperLU:
    """The factored equations of `moves`, in their given order. Use them only if `is_accurate`."""

    def __init__(self, moves: Sparse, exits: Floats) -> None:
        from scipy.sparse import diags_array, linalg

        self.moves, self.exits, self.wait = moves, exits, np.inf
        system = (diags_array(exits + moves.sum(axis=1)) - moves).tocsc()
        with suppress(RuntimeError):  # A pivot has lost all its digits.
            # With no exchange of rows, nothing cancels but on the diagonal.
            self.factors = linalg.splu(system, "NATURAL", diag_pivot_thresh=0)
            waits = self.factors.solve(np.ones(len(exits)))
            self.wait = waits.max() if waits.min() > 0 else np.inf
        self.is_accurate = self.wait < LONG_WAIT

    def solved(self, r: Floats, transposed: bool) -> Floats:
        """The solution for one right-hand side."""
        side, error = "T" if transposed else "N", self.wait * EPS
        x = self.factors.solve(r, side)
        while error > SHORT_WAIT * EPS and np.isfinite(x).all():
            x += self.factors.solve(residual(self.moves, self.exits, r, x, transposed), side)
            error *= self.wait * EPS
        return np.asarray(x)
