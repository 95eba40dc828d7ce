"""NumPy's functions that make arrays, or act on each element."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tabgym.compiler.codegen import arithmetic, arrays, numpy_routines, sequences
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import (
    as_bit,
    as_float,
    as_index,
    as_int,
    refuse_narrow,
    truncated,
    widest,
)
from tabgym.compiler.codegen.values import (
    BIT,
    FLOAT,
    INT,
    NONE,
    Array,
    Items,
    Number,
    Primitive,
    Refusal,
    Static,
    Tuple,
    Value,
    array,
    integer,
    number,
    real,
)
from tabgym.compiler.library.primitives import as_array, shape_from
from tabgym.compiler.library.python_functions import FLOAT_TESTS, float_test

_DTYPES = {"bool": (bool, np.bool_), "int64": (int, np.int64), "float64": (float, np.float64)}


# Making arrays.


def _dtype(given: Value, default: str) -> str:
    for name, types in _DTYPES.items():
        if isinstance(given, Static) and given.value in (name, *types):
            return name
    if given != NONE:
        raise Refusal(f"compiled code makes bool, int64 and float64 arrays, not {given.describe()}")
    return default


def _filled(code: Code, shape: Any, dtype: str, value: Value) -> Value:
    made = arrays.new_array(code, dtype, shape)
    arrays.assign(code, made, number(value))
    return made


def _constant_array(value: int) -> Callable[..., Value]:
    def make(code: Code, shape: Value, dtype: Value = NONE) -> Value:
        return _filled(code, shape_from(code, shape), _dtype(dtype, "float64"), integer(value))

    return make


def _zeros_like(code: Code, a: Value, dtype: Value = NONE) -> Value:
    return _filled(code, array(a).shape, _dtype(dtype, array(a).dtype), integer(0))


def _full(code: Code, shape: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    name = _dtype(dtype, "") or arrays.dtype_of(number(fill_value))
    return _filled(code, shape_from(code, shape), name, fill_value)


def _arange(code: Code, /, *bounds: Value) -> Value:
    span = code.call(Static(range), [integer(as_index(code, number(x))) for x in bounds])
    for bound in bounds:  # NumPy works out the length in floats.
        as_float(code, number(bound), exact=True)
    made = arrays.new_array(code, "int64", [sequences.length_of(span)])
    with code.loop(made.shape[0]) as index:
        arrays.set_element(code, made, [index], number(sequences.item_at(code, span, index)))
    return made


def _array(code: Code, values: Value, /, dtype: Value = NONE) -> Value:
    source = as_array(code, values)
    return arrays.copied(code, source, _dtype(dtype, source.dtype))


def _copy(code: Code, values: Value, /) -> Value:
    return arrays.copied(code, array(values))


def _astype(code: Code, values: Value, /, dtype: Value) -> Value:
    return _array(code, values, Static(float) if dtype == NONE else dtype)


def _fill(code: Code, values: Value, x: Value, /) -> Value:
    arrays.assign(code, array(values), number(x))
    return NONE


def _ravel(code: Code, values: Value, /) -> Value:
    if not array(values).contiguous:
        raise Refusal("ravel() of a slice that may have gaps is not compiled: use its copy()")
    return arrays.flattened(code, array(values))


def _int64(code: Code, x: Value, /) -> Value:
    return integer(truncated(code, number(x)), numpy=True)


def _float64(code: Code, x: Value, /) -> Value:
    return real(as_float(code, number(x)), numpy=True)


# Functions of each element.


def _on_elements(function: Callable[..., Number], count: int) -> Callable[..., Value]:
    def apply(code: Code, /, *operands: Value) -> Value:
        if len(operands) != count:
            raise Refusal(f"this NumPy function is compiled with {count} plain arguments")

        def of_numbers(*numbers: Number) -> Number:
            refuse_narrow(*numbers)
            return replace(function(code, *numbers), numpy=True)

        operands = tuple(as_array(code, x) if isinstance(x, Tuple) else x for x in operands)
        return arrays.elementwise(code, of_numbers, operands)

    return apply


def _promoted(code: Code, x: Number, y: Number) -> list[Number]:
    """Both in the type that NumPy would give them together."""
    kind, whole = widest(x.value.type, y.value.type), code.both(x.whole, y.whole)
    values = [
        as_float(code, n, whole) if kind == FLOAT else n.value if kind == BIT else as_int(code, n)
        for n in (x, y)
    ]
    flag = code.both(x.boolean, y.boolean)
    return [Number(value, True, whole, flag) for value in values]


def _extreme(beats: str, code: Code, x: Number, y: Number) -> Number:
    x, y = _promoted(code, x, y)
    keeps = as_bit(code, arithmetic.compare(code, beats, x, y))
    if x.value.type == FLOAT:
        b = code.b
        keeps = code.either(keeps, b.fcmp_unordered("uno", x.value, x.value))
        # Which of 0.0 and -0.0 NumPy gives depends on the processor.
        same_bits = b.icmp_signed("==", b.bitcast(x.value, INT), b.bitcast(y.value, INT))
        code.require(b.or_(b.fcmp_unordered("!=", x.value, y.value), same_bits))
    return arithmetic.select(code, keeps, x, y)


def _clip(code: Code, x: Number, low: Number, high: Number) -> Number:
    return _extreme("<", code, _extreme(">", code, x, low), high)


def _either(code: Code, condition: Number, x: Number, y: Number) -> Number:
    return arithmetic.select(code, as_bit(code, condition), *_promoted(code, x, y))


def _where(code: Code, condition: Value, x: Value, y: Value, /) -> Value:
    if Array not in map(type, (condition, x, y)):
        raise Refusal("np.where is compiled for arrays: for numbers, write x if condition else y")
    return _on_elements(_either, 3)(code, condition, x, y)


def _not_bool(code: Code, x: Number) -> Number:
    """NumPy gives the functions of a bool in 8 or 16 bits."""
    code.forbid(
        x.boolean, "this NumPy function is not compiled for bools: use float() or astype(float)"
    )
    return x


def _abs(code: Code, x: Number) -> Number:
    return arithmetic.unary(code, "abs", _not_bool(code, x))


def _square(code: Code, x: Number) -> Number:
    return arithmetic.binary(code, "*", _not_bool(code, x), x)


def _sqrt(code: Code, x: Number) -> Number:
    return real(code.intrinsic("sqrt", as_float(code, _not_bool(code, x))))


def _rounded(name: str, code: Code, x: Number) -> Number:
    code.forbid(x.whole, f"np.{name} of an integer is not compiled")
    return real(code.intrinsic(name, as_float(code, x)))


def _sign(code: Code, x: Number) -> Number:
    above, below = (
        as_int(code, arithmetic.compare(code, symbol, _not_bool(code, x), integer(0)))
        for symbol in "><"
    )
    sign = integer(code.b.sub(above, below))
    if x.value.type != FLOAT:
        return sign
    is_nan = code.b.fcmp_unordered("uno", x.value, x.value)
    return replace(x, value=code.b.select(is_nan, x.value, as_float(code, sign)))


def _logaddexp(code: Code, x: Number, y: Number) -> Number:
    floats = (as_float(code, _not_bool(code, n)) for n in (x, y))
    return real(numpy_routines.of_scalars(code, "logaddexp", *floats))


def _through_numpy(name: str) -> Callable[..., Value]:
    """A function whose bits depend on the loop that NumPy has chosen for this processor."""

    def apply(code: Code, x: Value, /) -> Value:
        floats = _on_elements(lambda _, n: real(as_float(code, _not_bool(code, n))), 1)(code, x)
        if isinstance(floats, Number):
            return real(numpy_routines.of_scalars(code, name, floats.value), numpy=True)
        if isinstance(x, Array) and not x.contiguous:
            raise Refusal(
                f"np.{name} of a slice that may have gaps is not compiled: use its copy()"
            )
        given = array(floats)
        result = arrays.new_array(code, "float64", given.shape)
        operands = [(given.data, INT(8)), (result.data, INT(8))]
        numpy_routines.run_loop(code, name, arrays.size_of(code, given), operands)
        return result

    return apply


THROUGH_NUMPY = ("cos", "exp", "log", "log1p", "log2", "sin", "tanh")
_PRIMITIVES: dict[Any, Callable[..., Value]] = {
    np.zeros: _constant_array(0),
    np.ones: _constant_array(1),
    np.zeros_like: _zeros_like,
    np.full: _full,
    np.arange: _arange,
    np.array: _array,
    np.copy: _copy,
    np.int64: _int64,
    np.float64: _float64,
    np.where: _where,
    np.maximum: _on_elements(partial(_extreme, ">"), 2),
    np.minimum: _on_elements(partial(_extreme, "<"), 2),
    np.logaddexp: _on_elements(_logaddexp, 2),
    np.clip: _on_elements(_clip, 3),
    np.abs: _on_elements(_abs, 1),
    np.square: _on_elements(_square, 1),
    np.sqrt: _on_elements(_sqrt, 1),
    np.sign: _on_elements(_sign, 1),
    np.floor: _on_elements(partial(_rounded, "floor"), 1),
    np.ceil: _on_elements(partial(_rounded, "ceil"), 1),
    **{getattr(np, name): _on_elements(partial(float_test, name), 1) for name in FLOAT_TESTS},
    **{getattr(np, name): _through_numpy(name) for name in THROUGH_NUMPY},
}
FUNCTIONS = {key: Primitive(emit) for key, emit in _PRIMITIVES.items()}
METHODS = {
    "astype": Primitive(_astype),
    "clip": FUNCTIONS[np.clip],
    "copy": Primitive(_copy),
    "fill": Primitive(_fill),
    "ravel": Primitive(_ravel),
}
ATTRIBUTES: dict[str, Callable[[Code, Array], Value]] = {
    "flat": lambda code, values: Items(arrays.flattened(code, values), numpy=True),
    "ndim": lambda code, values: integer(len(values.shape)),
    "shape": lambda code, values: Tuple(tuple(map(integer, values.shape))),
    "size": lambda code, values: integer(arrays.size_of(code, values)),
}
