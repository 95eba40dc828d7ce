"""The limits of a float, and sums and products that keep what rounding takes from them.

A result and its exact error hold twice the precision of a float, with the same bits on any machine
(Knuth, 1969; Dekker, 1971; Ogita, Rump and Oishi, 2005).
"""

from typing import TypeVar

import numpy as np

from tabgym.compiler import unchecked
from tabgym.errors import ConvergenceError
from tabgym.support.arrays import Floats

EPS = float(np.finfo(float).eps)
# Below this, floating point loses relative precision.
TINY = float(np.finfo(float).tiny)

Number = TypeVar("Number", float, Floats)


def overflow() -> ConvergenceError:
    """The error for values that are too large for a float."""
    return ConvergenceError("the values overflowed: scale down the rewards")


@unchecked
def two_sum(a: Number, b: Number) -> tuple[Number, Number]:
    """a + b as it is rounded, and its exact error."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@unchecked
def two_product(a: float, b: float) -> tuple[float, float]:
    """a × b as it is rounded, and its exact error."""
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    return product, a_low * b_low - (product - a_high * b_high - a_low * b_high - a_high * b_low)


@unchecked
def add_product(high: Floats, low: Floats, place: int, a: float, b: float) -> None:
    """Add a × b to `high[place]`, and what rounding takes from that to `low[place]`."""
    product, lost = two_product(a, b)
    high[place], dropped = two_sum(high[place], product)
    low[place] += dropped + lost


@unchecked
def _halves(a: float) -> tuple[float, float]:
    """Two floats of 26 bits each that sum to `a`, so that products of them are exact."""
    scaled = a * 134217729.0  # This is 2²⁷ + 1.
    high = scaled - (scaled - a)
    return high, a - high
