"""The limits of a float, and sums and products that keep what rounding takes from them.

A result and its exact error hold twice the precision of a float, with the same bits on any machine
(Knuth, 1969; Dekker, 1971; Ogita, Rump and Oishi, 2005).
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tabgym.compiler import unchecked
from tabgym.errors import ConvergenceError
from tabgym.support.aliases import Floats

EPS = float(np.finfo(float).eps)
# Below this, floating point loses relative precision.
TINY = float(np.finfo(float).tiny)
# The error allowed when the user has not said, as a share of the values' size.
RELATIVE_TOL = 1e-10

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
def two_product(a: Number, b: Number) -> tuple[Number, Number]:
    """a × b as it is rounded, and its exact error."""
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    return product, a_low * b_low - (product - a_high * b_high - a_low * b_high - a_high * b_low)


@unchecked
def plus_product(total: Any, errors: Any, a: Any, b: Any, rest: Any = 0.0) -> tuple[Any, Any]:
    """Add a × (b + rest) to a sum that is held as its `total` and the `errors` of that."""
    product, lost = two_product(a, b)
    total, dropped = two_sum(total, product)
    return total, errors + (dropped + lost + a * rest)


@unchecked
def _halves(a: Number) -> tuple[Number, Number]:
    """Two floats of 26 bits each that sum to `a`, so that products of them are exact."""
    scaled = a * 134217729.0  # This is 2²⁷ + 1.
    high = scaled - (scaled - a)
    return high, a - high


def allowed_error(tol: float | None, size: ArrayLike) -> Floats:
    """`tol` if it was given, and otherwise a small share of each `size`."""
    sizes = np.abs(np.asarray(size, float))
    return np.asarray(RELATIVE_TOL * sizes if tol is None else np.full(sizes.shape, tol))
