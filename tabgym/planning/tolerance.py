"""How much error is allowed when the user has not said."""

import numpy as np
from numpy.typing import ArrayLike

from tabgym.support.arrays import Floats

RELATIVE_TOL = 1e-10


def allowed_error(tol: float | None, size: ArrayLike) -> Floats:
    """`tol` if it was given, and otherwise a small share of each `size`."""
    sizes = np.abs(np.asarray(size, float))
    return np.asarray(RELATIVE_TOL * sizes if tol is None else np.full(sizes.shape, tol))
