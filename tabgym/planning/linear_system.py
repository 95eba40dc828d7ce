"""The values of a policy, by solving v = r + γ P v (Sutton & Barto, §4.1)."""

from typing import TYPE_CHECKING

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.graph import distances, mix
from tabgym.support.arrays import Bools, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ALWAYS_FACTOR = 2000


class Chain:
    """The Markov reward process of an (S, A) policy table. A row of zeros stops, with value 0."""

    def __init__(self, mdp: MDP, table: Floats) -> None:
        self.p = mix(table, mdp.continuing)
        self.r: Floats = (table * mdp.reward).sum(axis=1)
        self.exits: Bools = ((table * mdp.ending).sum(axis=1) > 0) | ~table.any(axis=1)
        # The states on loops that are never left, once `values(1)` has found them.
        self.trapped: Bools = np.zeros(len(table), bool)

    def can_end(self) -> Bools:
        """The states with some chance of ending. If all have one, every episode ends."""
        return self._reaching(self.exits)

    def values(self, gamma: float) -> Floats:
        """The exact values. At γ = 1 they are ±inf or NaN where rewards never cease."""
        if gamma < 1:
            return solve_linear(self.p * gamma, self.r)
        v, passing = self._long_run()
        v[passing] = solve_linear(self.p[passing][:, passing], self.r[passing])
        return v

    def longest_wait(self) -> float:
        """The most steps expected before an ending, or before rewards cease for good."""
        _, passing = self._long_run()
        waits = solve_linear(self.p[passing][:, passing], np.ones(passing.sum()))
        return float(waits.max(initial=1))

    def _long_run(self) -> tuple[Floats, Bools]:
        """The undiscounted values that endless loops decide, and the states left to solve for."""
        v, ends = np.zeros(len(self.r)), self.can_end()
        if ends.all():
            return v, ends
        from scipy.sparse.csgraph import connected_components

        count, component = connected_components(self.p, connection="strong")
        source, target = (component[states] for states in self.p.nonzero())
        is_open = np.zeros(count, bool)
        is_open[source[source != target]] = is_open[component[ends]] = True
        trapped = self.trapped = ~is_open[component]
        gains, loses = (
            np.bincount(component[trapped & sign], minlength=count) > 0
            for sign in (self.r > 0, self.r < 0)
        )
        for mixed in np.flatnonzero(gains & loses):
            drift = self._drift(component == mixed)
            gains[mixed], loses[mixed] = drift >= 0, drift <= 0
        up, down = self._reaching(gains[component]), self._reaching(loses[component])
        v[up], v[down], v[up & down] = np.inf, -np.inf, np.nan
        return v, ~(trapped | up | down)

    def _drift(self, members: Bools) -> float:
        """The reward of one round trip from the first state of a closed class; 0 if negligible."""
        p, r = self.p[members][:, members], self.r[members]
        visits = np.concatenate([[1.0], solve_linear(p[1:, 1:].T, p[[0], 1:].toarray().ravel())])
        total = float(visits @ r)
        return total if abs(total) > 1e-10 * (visits @ np.abs(r)) else 0.0

    def _reaching(self, targets: Bools) -> Bools:
        return distances(self.p.T, targets) < np.inf if targets.any() else targets


def solve_linear(p: "csr_array", r: Floats) -> Floats:
    """Solve v = r + p v.

    Factors fill in badly where anything leads anywhere, but just there iteration is quick.
    """
    from scipy.sparse import eye_array, linalg

    if not r.any():
        return np.zeros(len(r))
    system = eye_array(len(r), format="csr") - p
    if len(r) > ALWAYS_FACTOR and not _is_narrow(p):
        v, _ = linalg.gmres(system, r, rtol=1e-15, restart=30, maxiter=1)
        error = np.abs(r - system @ v).max()
        for _ in range(40):
            if error <= 2e-15 * np.abs(v).max():
                return np.asarray(v)
            v += linalg.lgmres(system, r - system @ v, rtol=1e-9, maxiter=3)[0]
            error, before = np.abs(r - system @ v).max(), error
            if not error < before / 2:
                break
        if error <= 1e-13 * np.abs(v).max():
            return np.asarray(v)
    # Adding 0 turns -0 into 0.
    return np.asarray(linalg.splu(system.tocsc()).solve(r) + 0.0)


def _is_narrow(p: "csr_array") -> bool:
    """Whether factors surely stay sparse: each state has one successor, or all lie in a band."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    if np.diff(p.tocsr().indptr).max() <= 1:
        return True
    place, (source, target) = reverse_cuthill_mckee(p.tocsr()).argsort(), p.nonzero()
    return bool(np.abs(place[source] - place[target]).max(initial=0) <= 100)
