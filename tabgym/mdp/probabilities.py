"""Accept probabilities that were rounded, and read every form of a start distribution."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tabgym.support import checks
from tabgym.support.aliases import Array, Bools, Floats

# Wide enough for probabilities that were once float32.
SUM_TOLERANCE = 1e-6
# A sum that is this near to 1 misses it only by the rounding of float64, and is left as it is.
FLOAT_ERROR = 1e-13
# However many numbers were rounded, a sum that misses by more is a mistake.
MOST_ROUNDING = 0.01


def misses_one(group: Array, probability: Array, sums: Array) -> Bools:
    """Flag each group whose sum is further from 1 than rounding explains.

    A number counts as rounded at its last decimal, but no sooner than the third. Equal shares,
    such as three of 0.33, may be rounded at the second.
    """
    wrong: Bools = np.abs(sums - 1) > SUM_TOLERANCE
    doubted = wrong[group] & (probability > 0)
    group, probability = group[doubted], probability[doubted]
    slack = np.zeros(len(group))
    for decimals in range(7, 2, -1):
        slack[_same(probability, probability.round(decimals))] = 0.5 * 10.0**-decimals
    allowed = np.minimum(np.bincount(group, slack), MOST_ROUNDING)[group] + SUM_TOLERANCE
    is_share = _same(probability, (1 / np.bincount(group)[group]).round(2))
    are_shares = (np.bincount(group, ~is_share)[group] == 0) & (probability > 0.1)
    wrong[group] = ~(are_shares | (np.abs(sums[group] - 1) <= allowed))
    return wrong


def start_distribution(
    start: Any, n_states: int, index: Callable[[Any], int] | None = None
) -> Floats:
    """Read a state, a mapping from states to probabilities, or a probability for each state.

    Args:
        start: Any of those. What names a state is that state, even if it is a tuple of numbers.
        n_states: How many states there are.
        index: Gives a state's index or raises ValueError. By default, states are indices.
    """
    index = index or (lambda state: checks.integer("start", state, 0, n_states - 1))
    weights = np.zeros(n_states)
    if hasattr(start, "to_dict") and list(start.keys()) != list(range(n_states)):
        start = start.to_dict()  # A pandas Series is read by its labels.
    try:
        weights[index(start)] = 1
        return weights
    except (TypeError, ValueError) as error:
        if isinstance(start, str) or not np.iterable(start):
            raise
        forms = (
            "start must be a state, a dict from states to probabilities, "
            f"or {n_states} probabilities"
        )
        if isinstance(start, Mapping):
            for state, weight in start.items():
                weights[index(state)] += checks.number("a probability of start", weight)
        elif (given := np.asarray(start)).shape == weights.shape and given.dtype.kind in "biuf":
            weights[:] = given
        else:
            # A tuple was probably meant as a state, so the reason why it is none is added.
            raise ValueError(f"{forms}: {error}" if isinstance(start, tuple) else forms) from None
    total = weights.sum(keepdims=True)
    if not (weights >= 0).all():
        raise ValueError(f"{forms}, but {weights.min()} is not a probability")
    if misses_one(np.zeros(n_states, int), weights, total).any():
        raise ValueError(f"{forms}, and they must sum to 1, not {total[0]:.10g}")
    return weights / total if abs(total[0] - 1) > FLOAT_ERROR else weights


def _same(first: Array, second: Array) -> Bools:
    """Whether numbers are equal to the precision of float32."""
    return np.asarray(np.isclose(first, second, rtol=2e-7, atol=0))
