"""Solving a large component by iteration, with a proof of accuracy.

The inverse of I − P has no negative entry. So if (I − P) w ≥ d > 0, then a solution whose residual
is within c × d is within c × w of the truth.
"""

from functools import cached_property

import numpy as np

from tabgym.planning.chains.elimination import Elimination, keeping
from tabgym.planning.chains.krylov import bicgstab
from tabgym.planning.chains.residual import residual
from tabgym.planning.precision import EPS
from tabgym.support.aliases import Floats, Sparse

ACCURACY = 1e-14
MOST_ROUNDS = 12


class ProvenIteration:
    """Krylov steps refined with precise residuals, and elimination where they prove nothing.

    A component that `is_flat`, like a map, has sparse factors. It is iterated only if episodes are
    short and most states pay, since its values otherwise differ by more digits than a float has.
    """

    def __init__(self, moves: Sparse, exits: Floats, *, is_flat: bool = False) -> None:
        self.moves, self.exits, self.is_flat = moves, exits, is_flat
        self.witnesses: dict[bool, tuple[Floats, Floats]] = {}
        self.leaving: Floats = exits + moves.sum(axis=1)

    @cached_property
    def system(self) -> Sparse:
        """I − P, with each row divided by its diagonal."""
        from scipy.sparse import diags_array, eye_array

        return eye_array(len(self.exits), format="csr") - diags_array(1 / self.leaving) @ self.moves

    @cached_property
    def elimination(self) -> Elimination:
        """The factors, for right-hand sides on which iteration proves nothing."""
        component = np.zeros(len(self.exits), np.int64)
        return Elimination(self.moves, self.exits, component, may_fill_in=not self.is_flat)

    def solve(self, r: Floats, transposed: bool) -> Floats:
        """The solution for one right-hand side."""
        if not r.any():
            return np.zeros(len(r))
        # A power of two changes no digit, and keeps squares within the range of a float.
        exponent = np.frexp(np.abs(r).max())[1]
        with np.errstate(all="ignore"):
            unit = np.ldexp(r, -exponent)
            if self.is_flat:
                is_promising = self.exits.min() > 0.002 and np.count_nonzero(r) > len(r) / 2
                x = self._proven(unit, transposed, everywhere=True) if is_promising else None
            elif (x := self._proven(unit, transposed)) is None:
                x = self._by_round_trips(unit, transposed)
            return self.elimination.solve(r, transposed) if x is None else np.ldexp(x, exponent)

    def _by_round_trips(self, r: Floats, transposed: bool) -> Floats | None:
        """Cut episodes at each return to a busy state: the pieces are short if exits are rare."""
        home = np.arange(len(r)) == self.moves.sum(axis=0).argmax()
        back = self.moves @ home
        trips = ProvenIteration(keeping(self.moves, ~home[self.moves.indices]), self.exits + back)
        # The solution is that of the first trip, plus that of all the later ones from home.
        if (first := trips._proven(r, transposed)) is None:
            return None
        if (later := trips._proven(1.0 * home if transposed else back, transposed)) is None:
            return None
        if (ended := trips._proven(self.exits, False, everywhere=True)) is None:
            return None
        x = first + later * ((back @ first if transposed else first[home]) / ended[home])
        return x if np.isfinite(x).all() else None

    def _proven(self, r: Floats, transposed: bool, *, everywhere: bool = False) -> Floats | None:
        """The solution, or None unless it is proven accurate.

        Each state's error is brought down beside its own neighbours. Unless that is needed
        `everywhere`, an error that is small beside the component's largest value is accepted.
        """
        if transposed not in self.witnesses:
            self.witnesses[transposed] = self._witness(transposed)
        w, d = self.witnesses[transposed]
        if not d.min() > 0:
            return None
        moves = self.moves.T if transposed else self.moves
        x, left, error = np.zeros(len(r)), r, np.full(len(r), np.inf)
        for _ in range(MOST_ROUNDS):
            step = self._roughly(left, transposed)
            x, before = x + step, np.abs(left).max()
            left = residual(self.moves, self.exits, left, step, transposed)
            error = w * (np.abs(left) / d).max()
            size = np.abs(x) + moves @ np.abs(x)
            if (error <= ACCURACY * size).all() or not np.abs(left).max() < before / 2:
                break
        # The residual of the sum shows whether rounding the residuals of the steps did harm.
        left = np.abs(residual(self.moves, self.exits, r, x, transposed))
        is_sound = (left <= ACCURACY * size.max()).all() and (w / d.min()).max() < 0.01 / EPS
        allowed = ACCURACY * (size if everywhere else size.max())
        return x if is_sound and (error <= allowed).all() else None

    def _witness(self, transposed: bool) -> tuple[Floats, Floats]:
        """Some w, and d = (I − P) w. They prove something only if d is positive everywhere."""
        ones = np.ones(len(self.exits))
        if not transposed and self.exits.min() > self.exits.max() / 1e3:
            return ones, self.exits
        w, d = np.zeros(len(ones)), np.zeros(len(ones))
        for rounds in range(MOST_ROUNDS):
            w += self._roughly(ones - d, transposed)
            d = -residual(self.moves, self.exits, 0 * ones, w, transposed)
            if d.min() > 0.1 or not np.abs(ones - d).mean() < 0.5**rounds:
                break
        return w, d

    def _roughly(self, r: Floats, transposed: bool) -> Floats:
        from scipy.sparse.linalg import lgmres

        system, b = (self.system.T, r) if transposed else (self.system, r / self.leaving)
        size = np.abs(b).max() or 1.0
        b = b / size
        x = bicgstab(system, b, rtol=1e-9, most_steps=500)
        # BiCGSTAB is quick but can break down, which GMRES cannot.
        if not np.abs(b - system @ x).max() < 1e-3:
            x, _ = lgmres(system, b, rtol=1e-9, maxiter=10)
        return np.asarray(size * (x / self.leaving if transposed else x))
