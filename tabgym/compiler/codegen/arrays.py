"""Index, make, combine and assign to NumPy arrays."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import reduce

from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import as_bit, as_float, as_index, truncated
from tabgym.compiler.codegen.values import (
    BIT,
    BYTE,
    FLOAT,
    INT,
    INT32,
    IR,
    NONE,
    SCRATCH,
    Array,
    Number,
    Refusal,
    Slice,
    Value,
    boolean,
    integer,
    number,
    real,
)

ELEMENTS = {"bool": BYTE, "int32": INT32, "uint32": INT32, "int64": INT, "float64": FLOAT}
WHOLE_AXIS = Slice(NONE, NONE, NONE)


def laid_out(b: IR, dtype: str, data: IR, shape: Sequence[IR], owner: int) -> Array:
    """A contiguous array. `b` is the builder that works out its strides."""
    strides = [INT(1)]
    for extent in shape[:0:-1]:
        strides.insert(0, extent if len(strides) == 1 else b.mul(strides[0], extent))
    return Array(dtype, data, tuple(shape), tuple(strides), frozenset([owner]))


def new_array(code: Code, dtype: str, shape: Sequence[IR]) -> Array:
    """An array in working memory, with room for elements of any type."""
    words = shape[0]
    for extent in shape:
        code.require(code.b.icmp_unsigned("<", extent, INT(2**31)))
    for extent in shape[1:]:
        code.require(code.b.icmp_unsigned("<", words, INT(2**31)))
        words = code.b.mul(words, extent)
    return laid_out(code.b, dtype, code.allocate(words), shape, SCRATCH)


def size_of(code: Code, array: Array) -> IR:
    """array.size."""
    return reduce(code.b.mul, array.shape)


def flattened(code: Code, array: Array) -> Array:
    """The same memory seen as one row."""
    if len(array.shape) == 1:
        return array
    if not array.contiguous:
        raise Refusal("a slice across a table's rows cannot be taken as one row: use its copy()")
    return replace(array, shape=(size_of(code, array),), strides=(INT(1),))


def stride_in_bytes(code: Code, row: Array) -> IR:
    """The distance between a row's elements, as NumPy's C code wants it."""
    width = 8 if row.dtype == "float64" else ELEMENTS[row.dtype].width // 8
    return code.b.mul(row.strides[0], INT(width))


# Elements.


def address_of(code: Code, array: Array, indices: Sequence[IR]) -> IR:
    """The address of an element, at indices that are known to be in range."""
    steps = [
        index if stride == INT(1) else code.b.mul(index, stride, flags=["nsw"])
        for index, stride in zip(indices, array.strides, strict=True)
    ]
    offset = reduce(lambda x, y: code.b.add(x, y, flags=["nsw"]), steps)
    return code.offset(array.data, offset, ELEMENTS[array.dtype])


def element(code: Code, array: Array, indices: Sequence[IR]) -> Number:
    """Read an element, at indices that are known to be in range."""
    value = code.load(address_of(code, array, indices), ELEMENTS[array.dtype], _region(code, array))
    if array.dtype == "bool":
        return boolean(code.b.icmp_unsigned("!=", value, BYTE(0)), numpy=True)
    if value.type == INT32:
        widen = code.b.sext if array.dtype == "int32" else code.b.zext
        return replace(integer(widen(value, INT), numpy=True), narrow=True)
    return (integer if value.type == INT else real)(value, numpy=True)


def set_element(code: Code, array: Array, indices: Sequence[IR], x: Number) -> None:
    """Write an element, converting the number as NumPy does."""
    if not array.writeable:
        raise Refusal("the array is read-only")
    code.written |= array.owners
    if array.dtype == "float64":
        value = as_float(code, x)
    elif array.dtype == "bool":
        value = code.b.zext(code.bit(as_bit(code, x)), BYTE)
    else:
        value = truncated(code, x)
    if ELEMENTS[array.dtype] == INT32:
        code.require(code.b.icmp_unsigned("<", value, INT(2**31)))
        value = code.b.trunc(value, INT32)
    address = address_of(code, array, indices)
    if code.undoing and array.owners != {SCRATCH}:
        code.note_before_store(address)
    code.store(value, address, _region(code, array))


def _region(code: Code, array: Array) -> str:
    """A user's arrays may be views of one buffer, whatever their types."""
    return "array" if code.checked else array.dtype


def dtype_of(x: Number) -> str:
    """The type of an array of such numbers."""
    if x.narrow or not (isinstance(x.whole, bool) and isinstance(x.boolean, bool)):
        raise Refusal(
            "an array's type would depend on a number's: use int() or float() on the number"
        )
    return {BIT: "bool", INT: "int64"}.get(x.value.type, "float64")


# Indexing.


def position(code: Code, index: Value, extent: IR, from_the_end: bool) -> IR:
    """A checked index. With `from_the_end`, one that turns out negative counts backwards."""
    if not isinstance(index, Number):
        raise Refusal(f"compiled code indexes by integers and slices, not by {index.describe()}")
    b, value, known = code.b, as_index(code, index), index.known()
    if known is not None:
        value = b.add(value, extent) if known < 0 else value
    elif from_the_end:
        value = b.select(b.icmp_signed("<", value, INT(0)), b.add(value, extent), value)
    if code.checked:
        code.require(b.icmp_unsigned("<", value, extent))
    return value


def view(code: Code, array: Array, indices: Sequence[Value], from_the_end: bool) -> Array:
    """array[indices] for integers, slices and None. An element is a view with no axes."""
    if NONE in indices:
        found = view(code, array, [x for x in indices if x != NONE], from_the_end)
        axes = [x for x in indices if x == NONE or isinstance(x, Slice)]
        return reduce(with_axis, (axis for axis, x in enumerate(axes) if x == NONE), found)
    if len(indices) > len(array.shape):
        raise Refusal(f"{array.describe()} is given {len(indices)} indices")
    indices = [*indices, *[WHOLE_AXIS] * (len(array.shape) - len(indices))]
    starts, shape, strides, contiguous = [], list[IR](), [], array.contiguous
    for index, extent, stride in zip(indices, array.shape, array.strides, strict=True):
        contiguous &= not shape or index == WHOLE_AXIS
        if isinstance(index, Slice):
            start, length, step = _sliced(code, index, extent)
            contiguous &= step == 1
            shape.append(length)
            strides.append(stride if step == 1 else code.b.mul(stride, INT(step)))
        else:
            start = position(code, index, extent, from_the_end)
        starts.append(start)
    data = address_of(code, array, starts)
    return replace(
        array, data=data, shape=tuple(shape), strides=tuple(strides), contiguous=contiguous
    )


def with_axis(array: Array, axis: int) -> Array:
    """The same memory, with one more axis of length 1."""
    shape, strides = list(array.shape), list(array.strides)
    shape.insert(axis, INT(1))
    strides.insert(axis, INT(0))
    return replace(array, shape=tuple(shape), strides=tuple(strides))


def _sliced(code: Code, given: Slice, extent: IR) -> tuple[IR, IR, int]:
    """The first index, the length and the step of a slice."""
    if given == WHOLE_AXIS:
        return INT(0), extent, 1
    step = 1 if given.step == NONE else number(given.step).known()
    if type(step) is not int or not 0 < abs(step) < 2**31:
        raise Refusal("a slice's step must be a constant integer other than 0")
    b = code.b
    low, high = (INT(0), extent) if step > 0 else (INT(-1), b.sub(extent, INT(1)))

    def bound(end: Value, default: IR) -> IR:
        if end == NONE:
            return default
        value = as_index(code, number(end))
        value = b.select(b.icmp_signed("<", value, INT(0)), b.add(value, extent), value)
        return code.intrinsic("smin", code.intrinsic("smax", value, low), high)

    start = bound(given.start, low if step > 0 else high)
    stop = bound(given.stop, high if step > 0 else low)
    span = code.intrinsic("smax", b.sub(stop, start) if step > 0 else b.sub(start, stop), INT(0))
    length = b.udiv(b.add(span, INT(abs(step) - 1)), INT(abs(step)))
    return b.select(b.icmp_signed("==", length, INT(0)), INT(0), start), length, step


def item(code: Code, array: Array, indices: Sequence[Value], from_the_end: bool) -> Value:
    """array[indices]."""
    found = view(code, array, indices, from_the_end)
    return found if found.shape else element(code, _as_row(found), [INT(0)])


def _as_row(single: Array) -> Array:
    return replace(single, shape=(INT(1),), strides=(INT(1),))


# Whole arrays.


@contextmanager
def each_index(code: Code, shape: Sequence[IR]) -> Iterator[list[IR]]:
    """Repeat the code written inside for the indices of each element of `shape`."""
    with ExitStack() as loops:
        yield [loops.enter_context(code.loop(extent)) for extent in shape]


def broadcast(code: Code, array: Array, shape: Sequence[IR]) -> Array:
    """`array` seen in `shape`, by NumPy's rules."""
    extra = len(shape) - len(array.shape)
    if extra < 0:
        raise Refusal(f"{array.describe()} is given where {len(shape)} dimensions fit")
    b, strides = code.b, [INT(0)] * extra
    for have, stride, want in zip(array.shape, array.strides, shape[extra:], strict=True):
        if have != want:
            matches = b.icmp_signed("==", have, want)
            code.require(b.or_(matches, b.icmp_signed("==", have, INT(1))))
            stride = b.select(matches, stride, INT(0))
        strides.append(stride)
    return replace(array, shape=tuple(shape), strides=tuple(strides), contiguous=False)


def common_shape(code: Code, arrays: Sequence[Array]) -> list[IR]:
    def wider(x: IR, y: IR) -> IR:
        return x if x == y else code.b.select(code.b.icmp_signed("==", x, INT(1)), y, x)

    return [
        reduce(wider, [array.shape[axis] for array in arrays if len(array.shape) >= -axis])
        for axis in range(-max(len(array.shape) for array in arrays), 0)
    ]


def elementwise(
    code: Code,
    function: Callable[..., Value],
    operands: Sequence[Value],
    shape: Sequence[IR] | None = None,
) -> Value:
    """Apply a function of numbers across any arrays among the operands, or across `shape`."""
    for operand in operands:
        if not isinstance(operand, Array):
            number(operand)
    arrays = [operand for operand in operands if isinstance(operand, Array)]
    if shape is None and not arrays:
        return function(*operands)
    shape = shape or common_shape(code, arrays)
    spread = [broadcast(code, x, shape) if isinstance(x, Array) else x for x in operands]
    result = new_array(code, "float64", shape)
    with each_index(code, shape) as at:
        value = number(
            function(*(element(code, x, at) if isinstance(x, Array) else x for x in spread))
        )
        result = replace(result, dtype=dtype_of(value))
        set_element(code, result, at, value)
    return result


def copied(code: Code, array: Array, dtype: str | None = None) -> Array:
    """A contiguous copy in working memory, of another dtype if one is given."""
    copy = new_array(code, dtype or array.dtype, array.shape)
    with each_index(code, array.shape) as at:
        set_element(code, copy, at, element(code, array, at))
    return copy


def assign(code: Code, target: Array, source: Value) -> None:
    """target[...] = source."""
    if not target.shape:
        set_element(code, _as_row(target), [INT(0)], number(source))
        return
    if isinstance(source, Array):
        if may_overlap(source, target):
            _require_plain_overlap(code, target, source)
            source = copied(code, source)
        source = broadcast(code, source, target.shape)
    elif target.dtype in ("int64", "int32", "uint32"):
        source = integer(truncated(code, number(source)))  # An error even if the target is empty.
    with each_index(code, target.shape) as at:
        value = element(code, source, at) if isinstance(source, Array) else number(source)
        set_element(code, target, at, value)


def may_overlap(one: Array, other: Array) -> bool:
    """Two inputs may share memory, but an input never shares it with a new array."""
    return bool({x == SCRATCH for x in one.owners} & {x == SCRATCH for x in other.owners})


def _require_plain_overlap(code: Code, target: Array, source: Array) -> None:
    """NumPy assigns as if from a copy, except between overlapping rows of different strides."""
    if len(target.shape) != 1 or len(source.shape) != 1 or not code.checked:
        return
    b, ends = code.b, []
    for row in (target, source):
        first, last = (
            b.ptrtoint(address_of(code, row, [index]), INT)
            for index in (INT(0), code.intrinsic("smax", b.sub(row.shape[0], INT(1)), INT(0)))
        )
        ends.append((code.intrinsic("umin", first, last), code.intrinsic("umax", first, last)))
    apart = b.or_(*(b.icmp_unsigned("<", x[1], y[0]) for x, y in (ends, ends[::-1])))
    strides = target.strides[0], source.strides[0]
    is_plain = b.or_(b.icmp_signed("==", *strides), b.icmp_signed("<", b.xor(*strides), INT(0)))
    code.require(b.or_(apart, is_plain))
