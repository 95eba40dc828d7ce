"""Products of rows and tables. Those of floats go through NumPy to its BLAS, for the same bits."""

from dataclasses import replace
from typing import Any

import numpy as np

from tabgym.compiler.codegen import arithmetic, arrays, numpy_routines
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.values import INT, Array, Primitive, Refusal, Value, boolean, integer
from tabgym.compiler.library.primitives import array_of, as_array, in_a_row, require


@Primitive
def matmul(code: Code, left: Value, right: Value, /) -> Value:
    """left @ right."""
    x, y = as_array(code, left), as_array(code, right)
    if max(len(x.shape), len(y.shape)) > 2 or x.dtype == y.dtype == "bool":
        raise Refusal(f"the product of {x.describe()} and {y.describe()} is not compiled")
    # A row is taken as a table of one row, or on the right of one column.
    kept = [arrays.WHOLE_AXIS if len(z.shape) == 2 else integer(0) for z in (x, y)]
    is_real = "float64" in (x.dtype, y.dtype)
    x, y = (_as_floats(code, z) if is_real else z for z in (x, y))
    x = x if len(x.shape) == 2 else arrays.with_axis(x, 0)
    y = y if len(y.shape) == 2 else arrays.with_axis(y, 1)
    code.require(code.b.icmp_signed("==", x.shape[1], y.shape[0]))
    result = arrays.new_array(code, x.dtype if is_real else "int64", [x.shape[0], y.shape[1]])
    for table in (x, y):
        code.require(code.b.icmp_signed(">", arrays.size_of(code, table), INT(0)))
    if is_real:
        tables = [(z.data, z.shape, z.strides) for z in (x, y, result)]
        numpy_routines.matrix_product(code, tables)
    else:
        _multiply_integers(code, x, y, result)
    found = arrays.item(code, result, kept, False)
    return replace(found, contiguous=True) if isinstance(found, Array) else found


def _as_floats(code: Code, values: Array) -> Array:
    return values if values.dtype == "float64" else arrays.copied(code, values, "float64")


def _multiply_integers(code: Code, x: Array, y: Array, result: Array) -> None:
    arrays.assign(code, result, integer(0))
    with arrays.each_index(code, [*result.shape, x.shape[1]]) as (row, column, inner):
        factors = arrays.element(code, x, [row, inner]), arrays.element(code, y, [inner, column])
        term = arithmetic.binary(code, "*", *factors)
        total = arithmetic.binary(code, "+", arrays.element(code, result, [row, column]), term)
        arrays.set_element(code, result, [row, column], total)


def dot(left: Any, right: Any, /) -> Any:
    """np.dot, which is `@` but for the copies that it makes and its own ways with a length of 1."""
    left, right = array_of(left), array_of(right)
    require(min(left.shape[0], left.shape[-1], right.shape[0], right.shape[-1]) > 1)
    left = left.copy() if _is_copied(left) else left
    return matmul(left, right.copy() if _is_copied(right) else right)


@Primitive
def _is_copied(code: Code, values: Array) -> Value:
    """BLAS is given a row with gaps as it is, but not a table with gaps or a row that runs back."""
    if values.contiguous:
        return boolean(False)
    code.relied_on.setdefault("dot of a slice", code.place())
    return boolean(len(values.shape) > 1 or code.b.icmp_signed("<", values.strides[0], INT(0)))


def outer(left: Any, right: Any, /) -> Any:
    """np.outer."""
    return in_a_row(left)[:, None] * in_a_row(right)[None, :]


def identity(size: Any, /) -> Any:
    """np.eye."""
    table = np.zeros((size, size))
    for place in range(size):
        table[place, place] = 1.0
    return table


FUNCTIONS = {np.matmul: matmul, np.dot: dot, np.outer: outer, np.eye: identity}
FUNCTIONS[np.identity] = identity
