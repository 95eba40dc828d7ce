"""Functions that run as written in Python, and that `library` replaces in compiled code."""

from collections.abc import Sequence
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


def is_all_unchecked() -> bool:
    """Whether this is compiled code in which everything is marked `unchecked`."""
    return False
