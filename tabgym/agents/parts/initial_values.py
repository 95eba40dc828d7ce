"""What a table of values starts at: a number, an array, or small random numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.rng import Purpose, stream

InitialValue = float | str | ArrayLike
RANDOM_SIZE = 0.01


def checked_initial(given: Any) -> Any:
    """A float, "random", or an array that nothing can change."""
    if isinstance(given, str):
        return checks.choice("initial_value", given, ["random"])
    if not np.iterable(given):
        return checks.number("initial_value", given)
    table = np.array(given)
    if table.dtype.kind not in "iuf" or not np.isfinite(table).all():
        raise ValueError(
            "initial_value must hold finite numbers; to start from a solution that has illegal "
            "actions, assign it to the agent's q"
        )
    table = table.astype(float)
    table.flags.writeable = False
    return table


def random_table(shape: tuple[int, ...], seed: int | None) -> Floats:
    """Small numbers about zero, from a stream of their own."""
    return stream(seed, Purpose.INITIAL_VALUES).uniform(-RANDOM_SIZE, RANDOM_SIZE, shape)


def filled(initial: Any, shape: tuple[int, ...]) -> Floats:
    """A new table from a number, or from an array with a value for each entry or each row."""
    if not isinstance(initial, np.ndarray):
        # Zeros cost no memory until they are written to.
        return np.full(shape, initial) if initial else np.zeros(shape)
    if initial.shape not in (shape, shape[:1]):
        raise ValueError(f"initial_value must have the shape {shape}, not {initial.shape}")
    return np.array(np.broadcast_to(initial.T, shape[::-1]).T, order="C")
