"""Functions that run as written in Python, and that `library` replaces in compiled code."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from tabgym.support.aliases import Array


def is_compiled() -> bool:
    """False in Python, and true in compiled code."""
    return False


def row_of(table: Array, index: int) -> Sequence[Any]:
    """A row for reading: in Python a list, which is faster to index; a view if compiled."""
    return table[index].tolist()  # type: ignore[no-any-return]


def inverse_power(count: int, power: float) -> float:
    """count ** -power for a count of at least 1. Compiled code looks the usual ones up."""
    result: float = float(count) ** -power
    return result


def fused_multiply_add(a: float, b: float, c: float) -> float:
    """a × b + c with one rounding, which is `math.fma` from Python 3.13."""
    rough = a * b + c
    return float(Fraction(a) * Fraction(b) + Fraction(c)) if math.isfinite(rough) else rough


def is_all_unchecked() -> bool:
    """Whether this is compiled code in which everything is marked `unchecked`."""
    return False
