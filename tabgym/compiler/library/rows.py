"""NumPy's functions of a whole row, as plain Python that is compiled in their place."""

from typing import Any

import numpy as np

from tabgym.compiler.library.primitives import (
    flat,
    holds,
    pairwise_sum,
    refuse,
    require,
    row,
    row_like,
    sort_indices,
)


def total(values: Any, /) -> Any:
    """np.sum."""
    values = flat(values)
    if holds(values, "float64"):
        return pairwise_sum(values)
    result = np.int64(0)
    for x in values:
        result += x
    return result


def mean(values: Any, /) -> Any:
    """np.mean."""
    values = flat(values)
    require(len(values) > 0)
    if not holds(values, "float64"):
        # NumPy adds integers as floats, in an order that matters only once they are rounded.
        require(total(abs(values * 1.0)) < 2.0**53)
    return total(values) / len(values)


def largest(values: Any, /) -> Any:
    """np.max."""
    values = flat(values)
    top = values[0]
    for x in values:
        top = np.maximum(top, x)
    return top


def smallest(values: Any, /) -> Any:
    """np.min."""
    values = flat(values)
    bottom = values[0]
    for x in values:
        bottom = np.minimum(bottom, x)
    return bottom


def argmax(values: Any, /) -> Any:
    """The place of the first NaN, or else of the first of the largest."""
    values = flat(values)
    best, top = 0, values[0]
    for index in range(1, len(values)):
        if top == top and not values[index] <= top:
            best, top = index, values[index]
    return np.int64(best)


def argmin(values: Any, /) -> Any:
    """The place of the first NaN, or else of the first of the smallest."""
    values = flat(values)
    best, bottom = 0, values[0]
    for index in range(1, len(values)):
        if bottom == bottom and not values[index] >= bottom:
            best, bottom = index, values[index]
    return np.int64(best)


def count_true(values: Any) -> Any:
    """The number of elements that are not zero."""
    count = np.int64(0)
    for x in flat(values):
        count += bool(x)
    return count


def any_true(values: Any, /) -> Any:
    """np.any."""
    return count_true(values) > 0


def all_true(values: Any, /) -> Any:
    """np.all."""
    return count_true(values) == len(flat(values))


def flatnonzero(values: Any, /) -> Any:
    """np.flatnonzero."""
    places, count = np.zeros(count_true(values), int), 0
    for place, x in enumerate(flat(values)):
        if x:
            places[count] = place
            count += 1
    return places


def cumsum(values: Any, /) -> Any:
    """np.cumsum."""
    sums = flat(values) * 1
    for index in range(1, len(sums)):
        sums[index] += sums[index - 1]
    return sums


def argsort(values: Any, /, *, kind: Any = None) -> Any:
    """np.argsort of one row."""
    values = row(values).copy()
    order = np.arange(len(values))
    if len(values) > 1:
        sort_indices(order, values, "quicksort" if kind is None else kind)
    return order


def taken(values: Any, index: Any) -> Any:
    """values[index], for a row and a row of indices or a mask."""
    values, index = row(values), row(index)
    if holds(index, "bool"):
        require(len(index) == len(values))
        index = flatnonzero(index)
    elif holds(index, "float64"):
        refuse("an array of floats is used as an index")
    result = row_like(values, len(index))
    for place, source in enumerate(index):
        result[place] = values[source if source >= 0 else int(source) + len(values)]
    return result


METHODS = {
    "sum": total,
    "mean": mean,
    "max": largest,
    "min": smallest,
    "argmax": argmax,
    "argmin": argmin,
    "any": any_true,
    "all": all_true,
    "cumsum": cumsum,
    "argsort": argsort,
}
FUNCTIONS = {getattr(np, name): port for name, port in METHODS.items()}
FUNCTIONS |= {np.amax: largest, np.amin: smallest, np.flatnonzero: flatnonzero}
