"""The values of a policy, by solving v = r + γ P v (Sutton & Barto, §4.1)."""

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.graph import distances, mix
from tabgym.planning.cancellation import without_cancellation
from tabgym.planning.chains import Equations, stationary_distribution
from tabgym.support.arrays import Bools, Floats


class Chain:
    """The Markov reward process of an (S, A) policy table. A row of zeros stops, with value 0."""

    def __init__(self, mdp: MDP, table: Floats) -> None:
        self.mdp, self.table = mdp, table
        self.p = mix(table, mdp.continuing)
        self.r: Floats = (table * mdp.reward).sum(axis=1)
        self.ending: Floats = (table * mdp.ending).sum(axis=1) + ~table.any(axis=1)
        self.exits: Bools = self.ending > 0
        # The states on loops that are never left, once `values(1)` has found them.
        self.trapped: Bools = np.zeros(len(table), bool)

    def can_end(self) -> Bools:
        """The states with some chance of ending. If all have one, every episode ends."""
        return self._reaching(self.exits)

    def values(self, gamma: float) -> Floats:
        """The exact values. At γ = 1 they are ±inf or NaN where rewards never cease."""
        v, passing = self._long_run(gamma)
        if passing.any():
            equations = self.equations(gamma, passing)
            v[passing] = equations.solve(self.r[passing])
            v[passing] = without_cancellation(self.mdp, self.table, gamma, equations, passing, v)
        return v

    def value_sizes(self, gamma: float) -> Floats:
        """The finite values if every expected reward were a gain: the scale of their rounding."""
        sizes, (_, passing) = np.zeros(len(self.r)), self._long_run(gamma)
        sizes[passing] = self.equations(gamma, passing).solve(np.abs(self.r[passing]))
        return sizes

    def equations(self, gamma: float, states: Bools | None = None) -> Equations:
        """The equations x = r + γ P x, for any r. Leaving `states`, if given, counts as ending."""
        p, ending = self.p, self.ending
        if states is not None and not states.all():
            p, ending = p[states][:, states], (ending + p @ ~states)[states]
        return Equations(p * gamma, (1 - gamma) + gamma * ending)

    def longest_wait(self) -> float:
        """The most steps expected before an ending, or before rewards cease for good."""
        _, passing = self._long_run()
        waits = self.equations(1.0, passing).solve(np.ones(passing.sum()))
        return float(waits.max(initial=1))

    def _long_run(self, gamma: float = 1.0) -> tuple[Floats, Bools]:
        """The values that endless loops decide, and the states left to solve for."""
        v = np.zeros(len(self.r))
        ends = self.can_end() if gamma == 1 else np.ones(len(v), bool)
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
        """The long-run reward per step of a closed class; 0 if negligible."""
        visits, r = stationary_distribution(self.p[members][:, members]), self.r[members]
        total = float(visits @ r)
        return total if abs(total) > 1e-13 * (visits @ np.abs(r)) else 0.0

    def _reaching(self, targets: Bools) -> Bools:
        return distances(self.p.T, targets) < np.inf if targets.any() else targets
