"""Argument checks whose messages name the argument and what it may be."""

import difflib
import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a finite float in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    _require_range(name, value, low, high)
    return float(value)


def positive(name: str, value: Any, high: float = math.inf) -> float:
    """Return `value` as a finite float in (0, high]."""
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return number(name, value, 0, high)


def integer(name: str, value: Any, low: int = 0, high: int = 2**62) -> int:
    """Return `value` as an int in [low, high]. A whole float such as 1e6 is accepted."""
    whole = isinstance(value, (int, np.integer)) or (
        isinstance(value, float) and value.is_integer()
    )
    if isinstance(value, bool) or not whole:
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    _require_range(name, value, low, high)
    return int(value)


def flag(name: str, value: Any) -> bool:
    """Return `value` as a bool. Strings are refused, because "False" is true."""
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Return `value` if it is one of `options`; otherwise suggest the nearest."""
    if isinstance(value, str) and value in options:
        return value
    nearest = difflib.get_close_matches(str(value), options, n=1)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    raise ValueError(f"unknown {name} {value!r}: {hint}choose from {', '.join(options)}")


def reward(value: Any) -> float:
    """Return a reward as a finite float."""
    if type(value) is int:
        return float(value)
    if type(value) is not float:
        array = np.asarray(value)
        if array.ndim or array.dtype.kind not in "biuf":
            raise TypeError(
                f"a reward must be one number, not {value!r}: "
                "reduce it with gymnasium.wrappers.TransformReward"
            )
    if not math.isfinite(value):
        raise ValueError(f"a reward must be finite, not {value}: fix the environment's step")
    return float(value)


def _require_range(name: str, value: Any, low: float, high: float) -> None:
    if value < low and high >= 2**62:
        raise ValueError(f"{name} must be at least {low:,}, not {value}")
    if not low <= value <= high:
        raise ValueError(f"{name} must be between {low:,} and {high:,}, not {value}")


def names(name: str, value: Any) -> tuple[str, ...]:
    """Return one name or several as a tuple."""
    found = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(each, str) for each in found):
        raise TypeError(f'{name} must be names, as in {name}=("name",), not {value!r}')
    return found
