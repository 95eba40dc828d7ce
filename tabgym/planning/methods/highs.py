"""What the linear programmes share: their scaling, and the call to SciPy's HiGHS."""

import numpy as np

from tabgym.errors import ConvergenceError
from tabgym.support.aliases import Bools, Floats, Sparse
from tabgym.support.messages import Keyword, Message


def own_state(legal: Bools) -> Sparse:
    """A matrix with a row for each legal pair, which holds 1 in the column of its state."""
    from scipy.sparse import eye_array

    return eye_array(len(legal), format="csr")[np.nonzero(legal)[0]]


def unit_rewards(reward: Floats) -> tuple[Floats, float]:
    """The rewards as shares of the largest, and its size, since HiGHS's tolerances are absolute."""
    unit = float(np.abs(reward).max(initial=0)) or 1.0
    # Rounding gives HiGHS the same programme in any units, so it breaks ties the same way.
    return np.round(reward / unit, 12), unit


def minimise(
    cost: Floats, rows: Sparse, least: Floats, floor: Floats | None = None
) -> tuple[Floats, Floats]:
    """Minimise cost · x subject to rows x ≥ least and x ≥ floor. Return x and the dual solution."""
    from scipy.optimize import linprog

    floor = np.full(len(cost), -np.inf) if floor is None else floor
    bounds = np.column_stack([floor, np.full(len(cost), np.inf)])
    result = linprog(cost, -rows, -least, bounds=bounds, method="highs")
    if not result.success:
        raise ConvergenceError(
            Message(
                "HiGHS could not solve this model's linear programme, as happens when some "
                "probabilities are tiny or episodes very long: use ",
                Keyword("method", "auto"),
            )
        )
    return result.x, -result.ineqlin.marginals
