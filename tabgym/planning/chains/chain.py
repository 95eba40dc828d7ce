"""The values of a policy, by solving v = r + γ P v (Sutton & Barto, §4.1)."""

from functools import cached_property

import numpy as np

from tabgym.mdp import MDP
from tabgym.mdp.reachability import distances, mix
from tabgym.planning.chains.cancellation import without_cancellation
from tabgym.planning.chains.equations import Equations, long_run_shares
from tabgym.planning.graphs.components import closed_classes
from tabgym.support.aliases import Bools, Floats, Ints


class Chain:
    """The Markov reward process of an (S, A) policy table. A row of zeros stops, with value 0.

    Attributes:
        p, r, ending: From each state, the chances of going on, the reward and the chance of ending.
    """

    def __init__(self, mdp: MDP, table: Floats) -> None:
        self.mdp, self.table = mdp, table
        self.p = mix(table, mdp.continuing)
        self.r: Floats = (table * mdp.reward).sum(axis=1)
        self.ending: Floats = (table * mdp.ending).sum(axis=1) + ~table.any(axis=1)

    def can_end(self) -> Bools:
        """The states with some chance of ending. If all have one, every episode ends."""
        return self._reaching(self.ending > 0)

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
        _, passing = self._long_run(1.0)
        waits = self.equations(1.0, passing).solve(np.ones(passing.sum()))
        return float(waits.max(initial=1))

    def state_gaining_for_ever(self) -> int | None:
        """A state on an endless loop that gains at γ = 1, and is itself paid; or else None."""
        v, passing = self._long_run(1.0)
        if passing.all():
            return None
        states, _ = self._closed_classes
        gaining = states[(v[states] == np.inf) & (self.r[states] > 0)]
        return int(gaining[0]) if len(gaining) else None

    @cached_property
    def _closed_classes(self) -> tuple[Ints, Ints]:
        return closed_classes(self.p, self.ending > 0)

    def _long_run(self, gamma: float) -> tuple[Floats, Bools]:
        """The values that endless loops decide, and the states left to solve for."""
        v = np.zeros(len(self.r))
        if gamma < 1 or self.can_end().all():
            return v, np.ones(len(v), bool)
        # A state in no closed class gets the label `count`, which neither gains nor loses.
        states, classes = self._closed_classes
        count = classes.max() + 1
        label = np.full(len(v), count)
        label[states] = classes
        gains, loses = (
            np.bincount(classes[sign[states]], minlength=count + 1) > 0
            for sign in (self.r > 0, self.r < 0)
        )
        for mixed in np.flatnonzero(gains & loses):
            drift = self._drift(label == mixed)
            gains[mixed], loses[mixed] = drift >= 0, drift <= 0
        up, down = self._reaching(gains[label]), self._reaching(loses[label])
        v[up], v[down], v[up & down] = np.inf, -np.inf, np.nan
        return v, (label == count) & ~up & ~down

    def _drift(self, members: Bools) -> float:
        """The long-run reward per step of a closed class; 0 if negligible."""
        visits, r = long_run_shares(self.p[members][:, members]), self.r[members]
        total = float(visits @ r)
        return total if abs(total) > 1e-13 * (visits @ np.abs(r)) else 0.0

    def _reaching(self, targets: Bools) -> Bools:
        return distances(self.p.T, targets) < np.inf if targets.any() else targets
