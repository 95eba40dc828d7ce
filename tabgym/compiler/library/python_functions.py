"""Python's built-in functions, and those of `math` that are the C library's."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from tabgym.compiler.buffer import Buffer, any_is_full
from tabgym.compiler.codegen import arithmetic, arrays, sequences
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import (
    as_bit,
    as_float,
    as_index,
    as_int,
    is_finite,
    truncated,
)
from tabgym.compiler.codegen.values import (
    FLOAT,
    INT,
    IR,
    NONE,
    Items,
    Iterator,
    Number,
    Part,
    Primitive,
    Range,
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
from tabgym.compiler.intrinsics import fused_multiply_add, is_all_unchecked, is_compiled, row_of

_ZERO = integer(0)


def _int(code: Code, x: Value, /) -> Value:
    return integer(truncated(code, number(x)))


def _float(code: Code, x: Value, /) -> Value:
    if isinstance(x, Static) and x.value in ("inf", "-inf", "nan"):
        return real(float(x.value))
    return real(as_float(code, number(x)))


def _bool(code: Code, x: Value, /) -> Value:
    return boolean(as_bit(code, number(x)))


def _index(code: Code, x: Value, /) -> Value:
    return integer(as_index(code, number(x)))


def _abs(code: Code, x: Value, /) -> Value:
    return arrays.elementwise(code, partial(arithmetic.unary, code, "abs"), [x])


def _divmod(code: Code, x: Value, y: Value, /) -> Value:
    return Tuple(tuple(arithmetic.binary(code, s, number(x), number(y)) for s in ("//", "%")))


def _pow(code: Code, base: Value, exp: Value) -> Value:
    return arithmetic.binary(code, "**", number(base), number(exp))


def _extreme(beats: str, of_row: Callable[[Any], Any]) -> Callable[..., Value]:
    """`min` or `max`, which keep the first of equals."""

    def extreme(code: Code, first: Value, /, *others: Value) -> Value:
        if not others and not isinstance(first, Tuple):
            return code.call(Static(of_row), [array(first)])
        numbers = [number(x) for x in ((first, *others) if others else first.items)]  # type: ignore[attr-defined]
        if not numbers:
            raise Refusal("an empty tuple has no extreme")

        def better(best: Number, x: Number) -> Number:
            wins = as_bit(code, arithmetic.compare(code, beats, x, best))
            return arithmetic.select(code, wins, x, best)

        return reduce(better, numbers)

    return extreme


def _first_least(row: Any) -> Any:
    least = row[0]
    for x in row:
        least = min(least, x)
    return least


def _first_greatest(row: Any) -> Any:
    greatest = row[0]
    for x in row:
        greatest = max(greatest, x)
    return greatest


def _sum(code: Code, row: Value, /) -> Value:
    """Only of an array: newer Pythons add their own floats with extra care."""
    return code.call(Static(_added_in_order), [array(row)])


def _added_in_order(row: Any) -> Any:
    total = 0
    for x in row:
        total = total + x
    return total


def _any(values: Any, /) -> bool:
    for x in values:  # noqa: SIM110
        if x:
            return True
    return False


def _all(values: Any, /) -> bool:
    for x in values:  # noqa: SIM110
        if not x:
            return False
    return True


def _len(code: Code, sequence: Value, /) -> Value:
    return integer(sequences.length_of(sequence))


def _range(code: Code, first: Value, /, *more: Value) -> Value:
    if len(more) > 2:
        raise Refusal("range takes at most three numbers")
    given = [number(x) for x in ((first, *more) if more else (_ZERO, first))]
    for x in given:
        code.forbid(code.both(x.boolean, x.numpy), "range is given one of NumPy's bools")
    start, stop, step = [*(as_int(code, x) for x in given), INT(1)][:3]
    b, span = code.b, as_int(code, arithmetic.binary(code, "-", integer(stop), integer(start)))
    if step == INT(1):
        return Range(start, step, code.intrinsic("smax", span, INT(0)))
    # The length is span / step, rounded up.
    below = arithmetic.binary(code, "//", arithmetic.unary(code, "-", integer(span)), integer(step))
    return Range(start, step, code.intrinsic("smax", b.neg(below.value), INT(0)))


def _reversed(code: Code, sequence: Value, /) -> Value:
    return sequences.iterator(code, sequence, backwards=True)


def _enumerate(code: Code, iterable: Value, start: Value = _ZERO) -> Value:
    inner = sequences.iterator(code, iterable)
    counter = code.variable(as_index(code, number(start)))

    def advance(done: IR) -> Value:
        item, count = inner.advance(done), integer(code.b.load(counter, typ=INT))
        code.b.store(arithmetic.binary(code, "+", count, integer(1)).value, counter)
        return Tuple((count, item))

    return Iterator(advance)


def _zip(code: Code, first: Value, /, *others: Value, strict: Value = _ZERO) -> Value:
    is_strict = as_bit(code, number(strict))
    for other in others if is_strict is not False else ():
        lengths = sequences.length_of(first), sequences.length_of(other)
        code.require(code.either(code.negated(is_strict), code.b.icmp_signed("==", *lengths)))
    inner = [sequences.iterator(code, x) for x in (first, *others)]
    return Iterator(lambda done: Tuple(tuple(each.advance(done) for each in inner)))


def _super(code: Code, cls: Value, part: Value, /) -> Value:
    if not (isinstance(cls, Static) and isinstance(part, Part) and cls.value in part.cls.__mro__):
        raise Refusal("super() is compiled only in a method of a Compilable")
    return replace(part, after=cls.value)


def _row_of(code: Code, table: Value, index: Value) -> Value:
    """A view, where Python has a copy: it is only for reading before the table changes."""
    row = arrays.view(code, array(table), [index], from_the_end=False)
    if len(row.shape) != 1:
        raise Refusal("row_of takes a table")
    return Items(row, numpy=False)


def _any_is_full(code: Code, buffers: Tuple) -> Value:
    full = (number(code.call(Static(Buffer.is_full), [buffer])) for buffer in buffers.items)
    return boolean(reduce(code.either, (as_bit(code, x) for x in full), False))


def _grow(code: Code, buffer: Value) -> Value:
    """Not reached if `any_is_full` is asked before each step, and a step adds at most one row."""
    code.insist(False)
    return NONE


def _to_whole(rounding: str) -> Callable[..., Value]:
    def rounded(code: Code, x: Value, /) -> Value:
        x = number(x)
        code.forbid(code.both(x.boolean, x.numpy), "rounding one of NumPy's bools is not compiled")
        value = code.intrinsic(rounding, as_float(code, x, exact=True))
        return integer(truncated(code, real(value)))

    return rounded


def _of_floats(name: str, count: int) -> Callable[..., Value]:
    """A function of `math`. Wherever Python would raise, C gives an infinity or NaN."""

    def apply(code: Code, /, *arguments: Value) -> Value:
        floats = [as_float(code, number(x)) for x in arguments]
        if name == "log" and len(floats) == 2:
            return arithmetic.binary(code, "/", *(number(apply(code, x)) for x in arguments))
        if len(floats) != count:
            raise Refusal(f"math.{name} takes {count} numbers")
        is_exact = name in ("sqrt", "fabs", "copysign")
        result = (code.intrinsic if is_exact else code.c_math)(name, *floats)
        if name == "copysign":  # The sign of a NaN depends on how it was made.
            code.require(code.b.fcmp_ordered("ord", floats[1], floats[1]))
        elif code.checked and name != "fabs":
            code.require(is_finite(code, result))
        return real(result)

    return apply


def float_test(name: str, code: Code, x: Value, /) -> Number:
    """isfinite, isinf or isnan."""
    value = as_float(code, number(x))
    if name == "isnan":
        return boolean(code.b.fcmp_unordered("uno", value, value))
    relation = "<" if name == "isfinite" else "=="
    return boolean(code.b.fcmp_ordered(relation, code.intrinsic("fabs", value), FLOAT(math.inf)))


FLOAT_TESTS = ("isfinite", "isinf", "isnan")
_OF_ONE = (
    "acos asin atan cos cosh erf erfc exp expm1 fabs log log10 log1p log2 sin sinh sqrt tan tanh"
)
_PRIMITIVES: dict[Any, Callable[..., Value]] = {
    int: _int,
    float: _float,
    bool: _bool,
    operator.index: _index,
    abs: _abs,
    divmod: _divmod,
    pow: _pow,
    min: _extreme("<", _first_least),
    max: _extreme(">", _first_greatest),
    sum: _sum,
    len: _len,
    range: _range,
    reversed: _reversed,
    enumerate: _enumerate,
    zip: _zip,
    super: _super,
    row_of: _row_of,
    any_is_full: _any_is_full,
    is_all_unchecked: lambda code: boolean(not code.checked),
    fused_multiply_add: _of_floats("fma", 3),
    is_compiled: lambda code: boolean(True),
    Buffer.grow: _grow,
    round: _to_whole("rint"),  # Not "roundeven": old processors need it from C, which may lack it.
    math.floor: _to_whole("floor"),
    math.ceil: _to_whole("ceil"),
    **{getattr(math, name): _of_floats(name, 1) for name in _OF_ONE.split()},
    **{getattr(math, name): _of_floats(name, 2) for name in ("copysign", "fmod", "pow")},
    **{getattr(math, name): partial(float_test, name) for name in FLOAT_TESTS},
}
FUNCTIONS = {any: _any, all: _all} | {key: Primitive(emit) for key, emit in _PRIMITIVES.items()}
