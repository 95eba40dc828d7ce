"""Read, assign and add to an array at arrays of indices, which NumPy calls advanced indexing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from tabgym.compiler.codegen import arithmetic, arrays
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.values import (
    INT,
    IR,
    NONE,
    Array,
    Number,
    Primitive,
    Refusal,
    Slice,
    Static,
    Tuple,
    Value,
    array,
)
from tabgym.compiler.library import rows
from tabgym.compiler.library.primitives import as_array


def are_arrays(indices: Sequence[Value]) -> bool:
    """Whether any of these indices is an array or a list."""
    return any(isinstance(x, Array) or (isinstance(x, Tuple) and x.is_list) for x in indices)


def taken(code: Code, values: Array, indices: Sequence[Value]) -> Array:
    """values[indices]."""
    picks = _Picks(code, values, indices)
    result = arrays.new_array(code, values.dtype, picks.shape)
    with picks.each() as (at, place):
        arrays.set_element(code, result, at, arrays.element(code, picks.values, place))
    return result


def assign(code: Code, values: Array, indices: Sequence[Value], given: Value, adds: bool) -> None:
    """values[indices] = given or, if it `adds`, np.add.at(values, indices, given)."""
    picks = _Picks(code, values, indices)
    source = as_array(code, Tuple((given,)) if isinstance(given, Number) else given)
    is_exact = values.dtype == "float64" or source.dtype in (values.dtype, "bool")
    if not is_exact or (adds and values.dtype == "bool"):
        raise Refusal(f"{values.describe()} is given {source.dtype} at an array of indices")
    if not adds and isinstance(given, Array) and arrays.may_overlap(given, values):
        code.relied_on.setdefault("assignment between overlapping arrays", code.place())
    if not picks.shape:
        picks.values, picks.shape = arrays.with_axis(picks.values, len(indices)), [INT(1)]
    source = arrays.broadcast(code, arrays.copied(code, source), picks.shape)
    with picks.each() as (at, place):
        value = arrays.element(code, source, at)
        if adds:
            value = arithmetic.binary(code, "+", arrays.element(code, picks.values, place), value)
        arrays.set_element(code, picks.values, place, value)


@Primitive
def add_at(code: Code, values: Value, indices: Value, given: Value, /) -> Value:
    """np.add.at."""
    several = indices.items if isinstance(indices, Tuple) and not indices.is_list else [indices]
    assign(code, array(values), several, given, adds=True)
    return NONE


class _Picks:
    """The places that leading integers and arrays pick, each with all of the later axes.

    Attributes:
        shape: That of the indices together, followed by the later axes.
    """

    def __init__(self, code: Code, values: Array, indices: Sequence[Value]) -> None:
        leading = list(takewhile(lambda x: not isinstance(x, Slice), indices))
        if any(x != arrays.WHOLE_AXIS for x in indices[len(leading) :]) or NONE in leading:
            raise Refusal("arrays of indices are compiled only before any slice, which must be `:`")
        if len(indices) > len(values.shape):
            raise Refusal(f"{values.describe()} is given {len(indices)} indices")
        self._code, self.values = code, values
        self._indices = [self._whole(*pair) for pair in zip(leading, values.shape, strict=False)]
        given = [x for x in self._indices if isinstance(x, Array)]
        self._picked = arrays.common_shape(code, given) if given else []
        self.shape = [*self._picked, *values.shape[len(leading) :]]
        # NumPy checks the indices even if they pick nothing.
        for index, extent in zip(self._indices, values.shape, strict=False):
            if isinstance(index, Number):
                arrays.position(code, index, extent, True)

    @contextmanager
    def each(self) -> Iterator[tuple[list[IR], list[IR]]]:
        """Repeat the code written inside for each index of `shape`, with its place in `values`."""
        code, count = self._code, len(self._picked)
        spread = [
            arrays.broadcast(code, x, self._picked) if isinstance(x, Array) else x
            for x in self._indices
        ]
        with arrays.each_index(code, self._picked) as at:
            numbers = [arrays.element(code, x, at) if isinstance(x, Array) else x for x in spread]
            place = [
                arrays.position(code, x, extent, True)
                for x, extent in zip(numbers, self.values.shape, strict=False)
            ]
            with arrays.each_index(code, self.shape[count:]) as rest:
                yield [*at, *rest], [*place, *rest]

    def _whole(self, index: Value, extent: IR) -> Value:
        """An integer, or a copy of an array of them. A mask stands for the places that it marks."""
        if isinstance(index, Number):
            return index
        code, given = self._code, as_array(self._code, index)
        if given.dtype == "float64":
            raise Refusal("an array of floats is used as an index")
        if given.dtype != "bool":
            return arrays.copied(code, given)
        if len(given.shape) > 1:
            raise Refusal("a mask is compiled only if it is one row")
        code.require(code.b.icmp_signed("==", given.shape[0], extent))
        return code.call(Static(rows.flatnonzero), [given])
