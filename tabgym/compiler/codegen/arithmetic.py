"""Python's operators on numbers.

Python's numbers and NumPy's mostly agree. Where they do not, or where either would raise or leave
64 bits, checked code stops and Python plays the step.
"""

import operator
from dataclasses import replace

from llvmlite import ir

from tabgym.compiler.codegen import numpy_routines
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import (
    EXACT,
    as_bit,
    as_float,
    as_int,
    held_as,
    is_below,
    is_finite,
    refuse_narrow,
    widest,
)
from tabgym.compiler.codegen.values import (
    BIT,
    FLOAT,
    INT,
    IR,
    Flag,
    Number,
    Refusal,
    boolean,
    integer,
    real,
)

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
_INSTRUCTIONS = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}
_ON_BOOLS = (
    "arithmetic on two of NumPy's bools is not compiled: use int() or astype(int), or & and |"
)


def binary(code: Code, symbol: str, x: Number, y: Number) -> Number:
    """x <symbol> y."""
    if symbol in COMPARISONS:
        return compare(code, symbol, x, y)
    if symbol not in _OPERATIONS:
        raise Refusal(f"the operator {symbol} is not compiled")
    refuse_narrow(x, y)
    numpy = code.either(x.numpy, y.numpy)
    if symbol not in "&|^":
        code.forbid(code.both(code.both(x.boolean, y.boolean), numpy), _ON_BOOLS)
    return replace(_OPERATIONS[symbol](code, symbol, x, y), numpy=numpy)


def compare(code: Code, symbol: str, x: Number, y: Number) -> Number:
    """x <symbol> y, for one of the six comparisons."""
    if x.known() is not None and y.known() is not None:
        return boolean(COMPARISONS[symbol](x.known(), y.known()))
    if _are_ints(x, y):
        holds = code.b.icmp_signed(symbol, as_int(code, x), as_int(code, y))
    else:
        test = code.b.fcmp_unordered if symbol == "!=" else code.b.fcmp_ordered
        holds = test(symbol, as_float(code, x, exact=True), as_float(code, y, exact=True))
    return boolean(holds, code.either(x.numpy, y.numpy))


def unary(code: Code, symbol: str, x: Number) -> Number:
    """-x, +x, ~x or, for the symbol "abs", abs(x)."""
    refuse_narrow(x)
    if symbol == "~":
        if x.boolean is True and x.numpy is True:
            return boolean(code.negated(as_bit(code, x)), numpy=True)
        code.forbid(x.boolean, "~ on a bool that may be Python's is not compiled: use `not`")
        return integer(code.b.not_(as_int(code, x)), x.numpy)
    code.forbid(code.both(x.boolean, x.numpy), f"{symbol} on one of NumPy's bools is not compiled")
    if x.value.type == FLOAT:
        if symbol == "-":
            return _maybe_whole(code, code.b.fneg(x.value), x.whole, x.numpy)
        value = code.intrinsic("fabs", x.value) if symbol == "abs" else x.value
        return Number(value, x.numpy, x.whole)
    value = as_int(code, x)
    if symbol == "+":
        return integer(value, x.numpy)
    negative = _exactly(code, "sub", INT(0), value)
    keeps = code.b.icmp_signed(">=", value, INT(0)) if symbol == "abs" else False
    return integer(code.chosen(keeps, value, negative), x.numpy)


def select(code: Code, condition: Flag, x: Number, y: Number) -> Number:
    """x if condition else y."""
    if isinstance(condition, bool):
        return x if condition else y

    def flag(mine: Flag, other: Flag) -> Flag:
        return mine if mine is other else code.b.select(condition, code.bit(mine), code.bit(other))

    kind = widest(x.value.type, y.value.type)
    value = code.b.select(condition, held_as(code, x, kind), held_as(code, y, kind))
    flags = flag(x.numpy, y.numpy), flag(x.whole, y.whole), flag(x.boolean, y.boolean)
    return Number(value, *flags, narrow=x.narrow or y.narrow)


def _are_ints(x: Number, y: Number) -> bool:
    return FLOAT not in (x.value.type, y.value.type)


def _exactly(code: Code, instruction: str, x: IR, y: IR) -> IR:
    """An integer sum, difference or product that stays within 64 bits."""
    if not code.checked:
        return getattr(code.b, instruction)(x, y, flags=["nsw"])
    pair = ir.LiteralStructType([INT, BIT])
    outcome = code.intrinsic(f"s{instruction}.with.overflow", x, y, result=pair)
    code.require(code.b.not_(code.b.extract_value(outcome, 1)))
    return code.b.extract_value(outcome, 0)


def _maybe_whole(code: Code, value: IR, whole: Flag, numpy: Flag = False) -> Number:
    """A float that stands for an integer when `whole`: it must then be exact, and never -0.0."""
    if whole is not False:
        code.require(code.either(code.negated(whole), is_below(code, value, float(EXACT))))
        value = code.chosen(whole, code.b.fadd(value, FLOAT(0.0)), value)
    return Number(value, numpy, whole)


def _floats(code: Code, x: Number, y: Number) -> tuple[IR, IR, Flag]:
    """Both as floats, and whether both are really integers."""
    whole = code.both(x.whole, y.whole)
    return as_float(code, x, exact=whole), as_float(code, y, exact=whole), whole


def _add_or_multiply(code: Code, symbol: str, x: Number, y: Number) -> Number:
    instruction = _INSTRUCTIONS[symbol]
    if _are_ints(x, y):
        return integer(_exactly(code, instruction, as_int(code, x), as_int(code, y)))
    left, right, whole = _floats(code, x, y)
    return _maybe_whole(code, getattr(code.b, f"f{instruction}")(left, right), whole)


def _divide(code: Code, symbol: str, x: Number, y: Number) -> Number:
    left, right, _ = _floats(code, x, y)
    # By zero, Python raises and NumPy gives inf or NaN, as the processor does.
    code.require(code.either(code.either(x.numpy, y.numpy), as_bit(code, y)))
    return real(code.b.fdiv(left, right))


def _divide_rounding_down(code: Code, symbol: str, x: Number, y: Number) -> Number:
    code.require(as_bit(code, y))
    if _are_ints(x, y):
        return integer(_int_divmod(code, as_int(code, x), as_int(code, y))[symbol == "%"])
    left, right, whole = _floats(code, x, y)
    code.require(code.both(is_finite(code, left), is_finite(code, right)))
    result = _float_divmod(code, left, right)[symbol == "%"]
    code.require(is_finite(code, result))
    return _maybe_whole(code, result, whole)


def _int_divmod(code: Code, x: IR, y: IR) -> tuple[IR, IR]:
    b = code.b
    code.require(b.icmp_signed("!=", x, INT(-(2**63))))
    quotient, rest = b.sdiv(x, y), b.srem(x, y)
    # The processor rounds toward zero, and Python downward.
    over = b.and_(b.icmp_signed("!=", rest, INT(0)), b.icmp_signed("<", b.xor(rest, y), INT(0)))
    return b.sub(quotient, b.zext(over, INT)), b.select(over, b.add(rest, y), rest)


def _float_divmod(code: Code, x: IR, y: IR) -> tuple[IR, IR]:
    b, zero, one = code.b, FLOAT(0.0), FLOAT(1.0)
    rest = code.c_math("fmod", x, y)
    quotient, is_exact = b.fdiv(b.fsub(x, rest), y), b.fcmp_ordered("==", rest, zero)
    signs_differ = b.xor(b.fcmp_ordered("<", y, zero), b.fcmp_ordered("<", rest, zero))
    over = b.and_(b.not_(is_exact), signs_differ)
    rest = b.select(over, b.fadd(rest, y), rest)
    quotient = b.select(over, b.fsub(quotient, one), quotient)
    floor = code.intrinsic("floor", quotient)
    fell_short = b.fcmp_ordered(">", b.fsub(quotient, floor), FLOAT(0.5))
    nearest = b.select(fell_short, b.fadd(floor, one), floor)
    signed_zero = code.intrinsic("copysign", zero, b.fdiv(x, y))
    return (
        b.select(b.fcmp_ordered("==", quotient, zero), signed_zero, nearest),
        b.select(is_exact, code.intrinsic("copysign", zero, y), rest),
    )


def _power(code: Code, symbol: str, x: Number, y: Number) -> Number:
    b, numpy = code.b, code.either(x.numpy, y.numpy)
    has_bool = code.either(x.boolean, y.boolean)
    code.forbid(code.both(has_bool, numpy), "** on a bool is not compiled: use int()")
    if _are_ints(x, y) and y.known() is not None and 0 <= y.known() <= 64:
        product = INT(1)
        for _ in range(y.known()):
            product = _exactly(code, "mul", product, as_int(code, x))
        return integer(product)
    base, exponent, of_ints = _floats(code, x, y)
    # An int to a negative power is a float in Python, and an error in NumPy.
    is_negative = as_bit(code, compare(code, "<", y, integer(0)))
    code.require(code.negated(code.both(code.both(of_ints, is_negative), numpy)))
    result = code.variable(code.c_math("pow", base, exponent))
    # NumPy takes one of its integers with one of Python's floats through its array loop.
    looped = code.either(_int_with_float(code, x, y), _int_with_float(code, y, x))
    if looped is not False:
        with b.if_then(code.bit(looped)):
            b.store(numpy_routines.of_scalars(code, "power", base, exponent), result)
    value = b.load(result, typ=FLOAT)
    code.require(is_finite(code, value))
    return _maybe_whole(code, value, code.both(of_ints, code.negated(is_negative)))


def _int_with_float(code: Code, x: Number, y: Number) -> Flag:
    """Whether x is one of NumPy's integers and y one of Python's floats."""
    return code.both(code.both(x.numpy, x.whole), code.negated(code.either(y.numpy, y.whole)))


def _bitwise(code: Code, symbol: str, x: Number, y: Number) -> Number:
    emit = getattr(code.b, _INSTRUCTIONS[symbol])
    if x.value.type == y.value.type == BIT:
        return boolean(emit(x.value, y.value))
    value = emit(as_int(code, x), as_int(code, y))
    return Number(value, whole=True, boolean=code.both(x.boolean, y.boolean))


def _shift(code: Code, symbol: str, x: Number, y: Number) -> Number:
    b, value, places = code.b, as_int(code, x), as_int(code, y)
    code.require(b.icmp_unsigned("<", places, INT(64)))
    if symbol == ">>":
        return integer(b.ashr(value, places))
    shifted = b.shl(value, places)
    code.require(b.icmp_signed("==", b.ashr(shifted, places), value))
    return integer(shifted)


_OPERATIONS = {
    **dict.fromkeys("+-*", _add_or_multiply),
    **dict.fromkeys("&|^", _bitwise),
    **dict.fromkeys(("//", "%"), _divide_rounding_down),
    **dict.fromkeys(("<<", ">>"), _shift),
    "/": _divide,
    "**": _power,
}
