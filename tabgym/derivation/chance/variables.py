"""One continuous draw, and the places at which comparisons and roundings divide its range."""

import math
import operator
import struct
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from tabgym.derivation.chance import laws
from tabgym.derivation.chance.laws import Law
from tabgym.derivation.chance.paths import Walk, Walker
from tabgym.derivation.chance.tree import COMPARE, Draw

# A uniform draw is a whole number of steps of 1 / GRID.
GRID = 2**53

Operator = Callable[[Any, Any], Any]
# Arithmetic done to a draw: each operator, its other operand, that one's type, and if it is first.
Steps = tuple[tuple[Operator, Any, type, bool], ...]
Cuts = tuple[float, ...]


class Variable:
    """One real draw, which is known to lie from `low` up to `high`.

    Args:
        walk, walker: The exploration that it is drawn in.
        law: Its distribution, or None if that is uniform from 0 up to 1.
        moments: The mean and variance of that law.
    """

    __slots__ = ("high", "law", "leaf", "low", "moments", "register", "walk", "walker")

    def __init__(
        self, walk: Walk, walker: Walker, law: Law | None, moments: tuple[float, float] | None
    ) -> None:
        self.walk, self.walker, self.leaf, self.register = (
            walk,
            walker,
            walker.leaf,
            walker.registers,
        )
        self.law, self.moments = law, moments
        self.low, self.high = (0.0, 1.0) if law is None else (-math.inf, math.inf)

    def mean_and_variance(self) -> tuple[float, float]:
        """Its moments, given all that comparisons have told."""
        if self.law is None:
            return (self.low + self.high) / 2, (self.high - self.low) ** 2 / 12
        return self.moments or laws.moments(self.law, self.low, self.high)

    def count_reached(self, cuts: Cuts, drops_tails: bool = False) -> int:
        """Branch on how many of these ascending cuts the draw is at or above."""
        draw, edges, chances, tail, passed = _division(
            self.law, self.low, self.high, cuts, self.register, drops_tails
        )
        if draw is None:
            return passed[0]
        child = self.walker.branch(draw, chances, tail)
        self.low, self.high, self.moments = edges[child], edges[child + 1], None
        return passed[child]

    def rounded(self, steps: Steps, unit: float) -> Any:
        """Branch on the value of steps that end in a rounding to multiples of about `unit`."""
        low, high = _ends(self.law)
        if self.law is not None:
            low, high = laws.likely_part(self.law, max(low, self.low), min(high, self.high))
        self.walker.require_few(abs(apply(steps, high) - apply(steps, low)) / abs(unit))
        self.count_reached(_changes(self.law, steps, low, high), self.law is not None)
        least = max(low, self.low)
        return apply(steps, least if self.law else math.ceil(least * GRID) / GRID)


@lru_cache(maxsize=4096)
def _division(
    law: Law | None, low: float, high: float, cuts: Cuts, register: int, drops_tails: bool
) -> tuple[Draw | None, list[float], list[float], float, list[int]]:
    """The draw among the parts of a range: their edges and chances, the tail, the cuts reached."""
    if law is not None:
        least, most = laws.support(law)
        low, high = max(low, least), min(high, most)
    inside = tuple(cut for cut in cuts if low < cut < high)
    edges = [low, *inside, high]
    if law is None:
        chances = [(upper - lower) / (high - low) for lower, upper in pairwise(edges)]
    else:
        masses = laws.masses_between(law, edges)
        chances = (masses / masses.sum()).tolist()
    tail = 0.0
    for end in (0, -1) if drops_tails else ():
        if inside and inside[end] == cuts[end]:
            tail, chances[end] = tail + chances[end], 0.0
    passed = [bisect_right(cuts, edge) for edge in edges[:-1]]
    return Draw(COMPARE, inside, register) if inside else None, edges, chances, tail, passed


def apply(steps: Steps, value: Any) -> Any:
    """Do the arithmetic to a real number."""
    for op, number, _, reflected in steps:
        value = op(number, value) if reflected else op(value, number)
    return value


@lru_cache(maxsize=4096, typed=True)
def cut_of(law: Law | None, steps: Steps, op: Operator, number: Any) -> tuple[float, bool]:
    """The draw at which a comparison changes, and its truth from there up."""
    if law is None and not steps and isinstance(number, float) and not math.isnan(number):
        # The number itself is the cut, so that probabilities are just as they were written.
        on_grid = 0 <= number < 1 and (number * GRID).is_integer()
        is_past = on_grid and number > 0 and op in (operator.le, operator.gt)
        cut = math.nextafter(number, 2) if is_past else float(number)
        return cut, op in (operator.gt, operator.ge)
    low, high = _ends(law)
    above = bool(op(apply(steps, high), number))
    return _first(law, low, high, lambda u: op(apply(steps, u), number) == above), above


@lru_cache(maxsize=1024)
def cuts_of(
    law: Law | None, steps: Steps, op: Operator, dtype: Any, array: bytes
) -> tuple[Cuts, Any, Any]:
    """The cuts of a comparison with an array, and each item's place among them and truth above."""
    numbers = np.frombuffer(array, dtype)
    found = [
        cut_of(law, steps, op, x) for x in (numbers.tolist() if dtype == np.float64 else numbers)
    ]
    cuts, ranks = np.unique([cut for cut, _ in found], return_inverse=True)
    return tuple(cuts.tolist()), ranks, np.array([above for _, above in found], bool)


@lru_cache(maxsize=256)
def _changes(law: Law | None, steps: Steps, low: float, high: float) -> Cuts:
    """The draws at which a rounded value changes. A law's begin and end with those of the range."""
    cuts, last = [low], apply(steps, high)
    while (value := apply(steps, cuts[-1])) != last:
        cuts.append(_first(law, cuts[-1], high, lambda u: apply(steps, u) != value))
    return (*cuts, high) if law else tuple(cuts[1:])


def _ends(law: Law | None) -> tuple[float, float]:
    """The least and the greatest draw."""
    return laws.support(law) if law else (0.0, 1 - 1 / GRID)


def _first(law: Law | None, low: float, high: float, holds: Callable[[float], Any]) -> float:
    """The least draw from which a condition holds. Rounding keeps arithmetic monotonic."""
    rank, draw = (_rank, _ranked) if law else (lambda u: round(u * GRID), lambda k: k / GRID)
    least, most = rank(low), rank(high)
    while least < most:
        middle = (least + most) // 2
        least, most = (least, middle) if holds(draw(middle)) else (middle + 1, most)
    return float(draw(least))


def _rank(number: float) -> int:
    """Where a float stands among them all."""
    bits: int = struct.unpack("q", struct.pack("d", abs(number)))[0]
    return -bits if number < 0 else bits


def _ranked(rank: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(rank)))[0], rank)
