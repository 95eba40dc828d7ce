"""NumPy's functions of a whole array or an axis, as plain Python compiled in their place."""

from typing import Any

import numpy as np

from tabgym.compiler.library.primitives import (
    along,
    array_of,
    flat,
    holds,
    in_a_row,
    is_innermost,
    pairwise_sum,
    refuse,
    require,
    row,
    sort_indices,
)


def total(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """np.sum."""
    if axis is not None:
        if not holds(values, "float64"):
            return along(total, values, axis, keepdims)
        # NumPy adds pairwise only along the axis that its innermost loop takes.
        if is_innermost(values, axis):
            return along(total, values, axis, keepdims)
        return along(_total_in_turn, values, axis, keepdims)
    values = flat(_whole(values, keepdims))
    if holds(values, "float64"):
        return pairwise_sum(values)
    result = np.int64(0)
    for x in values:
        result += x
    return result


def _total_in_turn(values: Any) -> Any:
    result = np.float64(0.0)
    for x in values:
        result += x
    return result


def _whole(values: Any, keepdims: Any) -> Any:
    if keepdims:
        refuse("keepdims is compiled only with an axis")
    return values


def mean(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """np.mean."""
    values = array_of(values)
    require(values.size > 0)
    if not holds(values, "float64"):
        # NumPy adds integers as floats, in an order that matters only once they are rounded.
        require(total(abs(values * 1.0)) < 2.0**53)
    return total(values, axis, keepdims=keepdims) / _count(values, axis)


def variance(values: Any, /, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    """np.var."""
    values = array_of(values)
    require(_count(values, axis) > ddof)
    spread = values - mean(values, axis, keepdims=axis is not None)
    return total(spread * spread, axis, keepdims=keepdims) / (_count(values, axis) - ddof)


def deviation(values: Any, /, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    """np.std."""
    return np.sqrt(variance(values, axis, ddof=ddof, keepdims=keepdims))


def _count(values: Any, axis: Any) -> Any:
    return values.size if axis is None else values.shape[axis]


def log_of_total(values: Any, /, axis: Any = 0, *, keepdims: Any = False) -> Any:
    """np.logaddexp.reduce."""
    return along(_log_of_total, values, axis, keepdims)


def _log_of_total(values: Any) -> Any:
    result = np.float64(-np.inf)
    for x in values:
        result = np.logaddexp(result, x)
    return result


def largest(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """np.max."""
    if axis is not None:
        return along(largest, values, axis, keepdims)
    values = in_a_row(_whole(values, keepdims))
    top = values[0]
    for x in values:
        top = np.maximum(top, x)
    return top


def smallest(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """np.min."""
    if axis is not None:
        return along(smallest, values, axis, keepdims)
    values = in_a_row(_whole(values, keepdims))
    bottom = values[0]
    for x in values:
        bottom = np.minimum(bottom, x)
    return bottom


def argmax(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """The place of the first NaN, or else of the first of the largest."""
    if axis is not None:
        return along(argmax, values, axis, keepdims)
    values = in_a_row(_whole(values, keepdims))
    best, top = 0, values[0]
    for index in range(1, len(values)):
        if top == top and not values[index] <= top:
            best, top = index, values[index]
    return np.int64(best)


def argmin(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """The place of the first NaN, or else of the first of the smallest."""
    if axis is not None:
        return along(argmin, values, axis, keepdims)
    values = in_a_row(_whole(values, keepdims))
    best, bottom = 0, values[0]
    for index in range(1, len(values)):
        if bottom == bottom and not values[index] >= bottom:
            best, bottom = index, values[index]
    return np.int64(best)


def count_true(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """The number of elements that are not zero."""
    if axis is not None:
        return along(count_true, values, axis, keepdims)
    count = np.int64(0)
    for x in in_a_row(_whole(values, keepdims)):
        count += bool(x)
    return count


def any_true(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """np.any."""
    return count_true(values, axis, keepdims=keepdims) > 0


def all_true(values: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
    """np.all."""
    return count_true(values, axis, keepdims=keepdims) == _count(array_of(values), axis)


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


METHODS = {
    "sum": total,
    "mean": mean,
    "var": variance,
    "std": deviation,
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
