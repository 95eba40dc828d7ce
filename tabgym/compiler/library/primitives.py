"""The few operations from which the library's plain Python functions are built."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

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
    integer,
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
    return boolean(as_array(code, values).dtype == dtype.value)


@Primitive
def flat(code: Code, values: Value) -> Value:
    """An array's elements as one row."""
    return arrays.flattened(code, as_array(code, values))


@Primitive
def in_a_row(code: Code, values: Value) -> Value:
    """The same for reading, where the order of a sum does not matter: it may be a copy."""
    found = as_array(code, values)
    has_gaps = len(found.shape) > 1 and not found.contiguous
    return arrays.flattened(code, arrays.copied(code, found) if has_gaps else found)


@Primitive
def array_of(code: Code, values: Value) -> Value:
    """An array, or a list of numbers made one."""
    return as_array(code, values)


@Primitive
def along(code: Code, function: Value, values: Value, axis: Value, keepdims: Value) -> Value:
    """The number that `function` gives for each row that runs along an axis."""
    found = as_array(code, values)
    place, keeps = _axis(found, axis), number(keepdims).known()
    if keeps is None:
        raise Refusal("keepdims must be a constant")
    code.require(code.b.icmp_signed(">", arrays.size_of(code, found), INT(0)))
    if len(found.shape) == 1 and not keeps:
        return code.call(function, [found])
    rest = [*found.shape[:place], *[INT(1)] * bool(keeps), *found.shape[place + 1 :]]
    result = arrays.new_array(code, "float64", rest)
    with arrays.each_index(code, rest) as at:
        indices: list[Value] = list(map(integer, at))
        indices[place : place + bool(keeps)] = [arrays.WHOLE_AXIS]
        value = number(code.call(function, [arrays.view(code, found, indices, False)]))
        result = replace(result, dtype=arrays.dtype_of(value))
        arrays.set_element(code, result, at, value)
    return result


@Primitive
def is_innermost(code: Code, values: Value, axis: Value) -> Value:
    """Whether every later axis has length 1."""
    code.relied_on.setdefault("sum along an axis", code.place())
    found = as_array(code, values)
    later = (code.b.icmp_signed("==", x, INT(1)) for x in found.shape[_axis(found, axis) + 1 :])
    return boolean(reduce(code.both, later, True))


def _axis(values: Array, axis: Value) -> int:
    known, count = number(axis).known(), len(values.shape)
    if type(known) is not int or not -count <= known < count:
        raise Refusal(f"the axis must be a constant, and one that {values.describe()} has")
    return known % count


@Primitive
def row(code: Code, values: Value) -> Value:
    """An array, or a list of numbers, that has to be one row."""
    found = as_array(code, values)
    if len(found.shape) != 1:
        raise Refusal(f"{found.describe()} stands where compiled code needs one row")
    return found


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
