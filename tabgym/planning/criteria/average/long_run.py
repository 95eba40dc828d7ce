"""The gain, the bias and the stationary distribution of one policy (Puterman, §8.2)."""

from functools import cached_property

import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.planning.chains.equations import Equations, long_run_shares
from tabgym.planning.criteria.average.process import Process
from tabgym.planning.graphs.components import closed_classes
from tabgym.support.aliases import Floats, Ints

LARGEST_BIAS = 1e300


class LongRun:
    """What a process with one action does in the long run.

    One state of each closed class is given an exit, its door. The equations then have one solution,
    and a single elimination serves for every quantity.

    Attributes:
        recurrent, label: The states that are visited for ever, and the class of each.
        shares: The share of its class's steps that each recurrent state takes.
        gain: The average reward from each state.
        size: The average absolute reward, which the gain's rounding is relative to.
    """

    def __init__(self, chain: Process) -> None:
        self.chain = chain
        self.recurrent, self.label = closed_classes(chain.p)
        visits = self._place_doors()
        self._weights = visits / self._sums(visits * chain.duration[self.recurrent])[self.label]
        self.shares = self._weights * chain.duration[self.recurrent]
        self.gain = self._average(chain.reward[:, 0])
        self.size = self._average(chain.reward_size[:, 0])
        self.has_one_gain = bool(np.ptp(self.gain) == 0)

    @cached_property
    def bias(self) -> Floats:
        """The total of r − g from each state. Its long-run mean is 0."""
        return np.asarray(np.sum(self._bias_terms, axis=0))

    @cached_property
    def _from_doors(self) -> Floats:
        """The bias less that of the doors. It is ±inf where too large for a float."""
        return self._equations.solve(self.chain.reward[:, 0] - self.gain * self.chain.duration)

    @property
    def fits_floats(self) -> bool:
        """Whether the bias is small enough to calculate with."""
        return bool(np.abs(self._from_doors).max() < LARGEST_BIAS)

    @property
    def is_trapped(self) -> bool:
        """Whether some states take so long to leave that rounding has swamped their bias."""
        if not self.fits_floats:
            return True
        reward = self.chain.reward_size.max()
        if np.abs(self._from_doors).max() <= 1e16 * reward:
            return False
        return bool(np.abs(self.advantage(self.chain)[0]).max() > 1e-6 * reward)

    def local_gain(self) -> Floats:
        """The average reward over about 1e17 steps, which is too few to leave a trap."""
        exits = 1e-17 * self.chain.duration
        return Equations(self.chain.p, exits).solve(exits * self.chain.reward[:, 0])

    def advantage(self, choices: Process) -> tuple[Floats, Floats]:
        """r − g + P h − h for each pair of `choices`, and the sum of its terms' sizes."""
        return self._advantage(choices, self._bias_terms)

    def shares_from_start(self) -> Floats:
        """The share of all steps that each state takes, over the classes that the start reaches."""
        start, shares = np.zeros((2, len(self.gain)))
        start[-1] = 1
        chances = self._equations.solve(start, transposed=True)[self._doors]
        shares[self.recurrent] = self.shares * (chances / chances.sum())[self.label]
        return np.asarray(shares)

    @cached_property
    def _bias_terms(self) -> list[Floats]:
        """The bias, and a correction if it is too large to hold the differences that matter."""
        chain, terms = self.chain, [self._centred(self._from_doors)]
        residual, size = self._advantage(chain, terms)
        if (np.abs(residual) > 1e-14 * size).any():
            left = residual[:, 0] - self._average(residual[:, 0]) * chain.duration
            terms.append(self._centred(self._equations.solve(left)))
        return terms

    def _centred(self, h: Floats) -> Floats:
        """h less its long-run mean."""
        if not np.abs(h).max() < LARGEST_BIAS:
            raise ConvergenceError(
                "a policy takes so long to leave some states that its bias is too large for "
                "floating point: leave out criterion and give a gamma below 1"
            )
        return np.asarray(h - self._average(h * self.chain.duration))

    def _advantage(self, choices: Process, terms: list[Floats]) -> tuple[Floats, Floats]:
        total = choices.reward - (self.gain * choices.duration)[:, None]
        size = choices.reward_size + self.size[:, None]
        for term in terms:
            drift, drift_size = choices.drift(term)
            total += drift
            size += drift_size
        return total, size

    def _average(self, reward: Floats) -> Floats:
        """The long-run reward a step, from each state."""
        by_class = self._sums(self._weights * reward[self.recurrent])
        if np.ptp(by_class) == 0:
            return np.full(len(reward), by_class[0])
        at_doors = np.zeros(len(reward))
        at_doors[self._doors] = by_class
        average = self._equations.solve(at_doors)
        average[self.recurrent] = by_class[self.label]
        return average

    def _place_doors(self) -> Floats:
        """Choose the doors, and return the visits to each recurrent state for one to its door.

        A door must be visited often, or the bias would be a small difference between huge totals.
        """
        p, states = self.chain.p, self.recurrent
        visits = self._open(self._most(p.sum(axis=0)[states]))
        if (visits <= 100).all():
            return visits
        for overflowed in np.unique(self.label[~np.isfinite(visits)]):
            members = states[is_member := self.label == overflowed]
            visits[is_member] = long_run_shares(p[members][:, members])
        return self._open(self._most(visits))

    def _open(self, doors: Ints) -> Floats:
        """Set up the equations with these doors, and return the visits to the recurrent states."""
        exits = np.zeros(len(self.chain.duration))
        exits[doors] = 1
        self._doors = doors
        self._equations = Equations(self.chain.p, exits)
        return self._equations.solve(exits, transposed=True)[self.recurrent]

    def _most(self, score: Floats) -> Ints:
        """The recurrent state of each class that has the highest score."""
        top, best = np.zeros(self.label.max() + 1), np.zeros(self.label.max() + 1, np.int64)
        np.maximum.at(top, self.label, score)
        is_top = score == top[self.label]
        best[self.label[is_top]] = self.recurrent[is_top]
        return best

    def _sums(self, terms: Floats) -> Floats:
        """The sum over each class."""
        return np.asarray(np.bincount(self.label, terms), float)
