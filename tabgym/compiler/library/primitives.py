"""The few operations from which the library's plain Python functions are built."""

from collections.abc import Sequence

from tabgym.compiler.codegen import arrays, numpy_routines
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import as_bit, as_index
from tabgym.compiler.codegen.values import (
    INT,
    IR,
    NONE,
    Array,
    Number,
    Primitive,
    Refusal,
    Static,
    Tuple,
    Value,
    array,
    boolean,
    number,
    real,
)


@Primitive
def require(code: Code, condition: Value) -> Value:
    """Leave the step to Python unless this holds, as NumPy would raise or might differ."""
    code.require(as_bit(code, number(condition)))
    return NONE


@Primitive
def refuse(code: Code, reason: Static) -> Value:
    """Refuse to compile any code that reaches this call."""
    raise Refusal(reason.value)


@Primitive
def is_number(code: Code, value: Value) -> Value:
    """Whether it is a number, which is known while compiling."""
    return boolean(isinstance(value, Number))


@Primitive
def holds(code: Code, values: Value, dtype: Static) -> Value:
    """Whether an array's elements are of the named type."""
    return boolean(array(values).dtype == dtype.value)


@Primitive
def flat(code: Code, values: Value) -> Value:
    """An array's elements as one row."""
    return arrays.flattened(code, as_array(code, values))


@Primitive
def row(code: Code, values: Value) -> Value:
    """An array, or a list of numbers, that has to be one row."""
    found = as_array(code, values)
    if len(found.shape) != 1:
        raise Refusal(f"{found.describe()} stands where compiled code needs one row")
    return found


@Primitive
def row_like(code: Code, values: Value, length: Value) -> Value:
    """A row of the same type, whose elements are yet to be set."""
    return arrays.new_array(code, array(values).dtype, shape_from(code, length))


@Primitive
def each(code: Code, function: Value, size: Value, first: Value, /, *operands: Value) -> Value:
    """function(first, *operands), across any arrays among the operands or else across `size`."""
    operands = tuple(as_array(code, x) if isinstance(x, Tuple) else x for x in operands)
    shape = None if size == NONE else shape_from(code, size)
    result = arrays.elementwise(
        code, lambda *xs: code.call(function, [first, *xs]), operands, shape
    )
    if isinstance(result, Array):  # NumPy checks the arguments even of no draws at all.
        code.require(code.b.icmp_signed(">", arrays.size_of(code, result), INT(0)))
    return result


@Primitive
def pairwise_sum(code: Code, values: Array) -> Value:
    """The sum of a row of floats, added in NumPy's order."""
    stride = arrays.stride_in_bytes(code, values)
    return real(numpy_routines.pairwise_sum(code, values.data, values.shape[0], stride), numpy=True)


@Primitive
def sort_indices(code: Code, order: Array, values: Array, kind: Static) -> Value:
    """Rearrange `order` so that it sorts `values`. Both are contiguous."""
    numpy_routines.argsort(code, values.dtype, kind.value, values.data, order.data, values.shape[0])
    return NONE


def shape_from(code: Code, size: Value) -> Sequence[IR]:
    """The extents that an integer or a tuple of integers stands for."""
    extents = size.items if isinstance(size, Tuple) else [size]
    if not extents:
        raise Refusal("an array with no dimensions is not compiled")
    return [as_index(code, number(extent)) for extent in extents]


def as_array(code: Code, values: Value) -> Array:
    """An array as it is, or a new one from a list or tuple of numbers."""
    if not isinstance(values, Tuple) or not values.items:
        return array(values)
    numbers = [number(x) for x in values.items]
    has_float = any(x.whole is False for x in numbers)
    dtype = "float64" if has_float else max(map(arrays.dtype_of, numbers))  # "int64" > "bool"
    made = arrays.new_array(code, dtype, [INT(len(numbers))])
    for place, x in enumerate(numbers):
        arrays.set_element(code, made, [INT(place)], x)
    return made
