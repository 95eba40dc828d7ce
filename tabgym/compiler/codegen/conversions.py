"""Turn a number into one of LLVM's types, stopping where that would lose something."""

from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.values import BIT, FLOAT, INT, IR, Flag, Number, Refusal

# Up to here a float holds every integer.
EXACT = 2**53
_BY_WIDTH = (BIT, INT, FLOAT)


def widest(*types: IR) -> IR:
    """Of bit, integer and float, the type that can hold all of these."""
    return max(types, key=_BY_WIDTH.index)


def as_bit(code: Code, x: Number) -> Flag:
    """bool(x)."""
    if x.known() is not None:
        return bool(x.known())
    if x.value.type == FLOAT:
        return code.b.fcmp_unordered("!=", x.value, FLOAT(0.0))
    return x.value if x.value.type == BIT else code.b.icmp_signed("!=", x.value, INT(0))


def as_int(code: Code, x: Number) -> IR:
    """The value of a number that Python needs to be an int or a bool."""
    code.forbid(code.negated(x.whole), "a float stands where Python needs an integer")
    if x.value.type == FLOAT:
        return code.b.fptosi(x.value, INT)
    if x.known() is not None:
        return INT(int(x.known()))
    return x.value if x.value.type == INT else code.b.zext(x.value, INT)


def as_index(code: Code, x: Number) -> IR:
    """The value of a number that must be an int. To NumPy a bool is a mask."""
    code.forbid(x.boolean, "a bool stands where compiled code needs an integer: use int()")
    return as_int(code, x)


def truncated(code: Code, x: Number) -> IR:
    """int(x)."""
    if x.value.type != FLOAT:
        return as_int(code, x)
    if code.checked:
        code.require(is_below(code, x.value, 2.0**63))
    return code.b.fptosi(x.value, INT)


def as_float(code: Code, x: Number, exact: Flag = False) -> IR:
    """float(x). With `exact`, an integer that would be rounded is left to Python."""
    if x.value.type == FLOAT:
        return x.value
    if x.known() is not None and abs(x.known()) <= EXACT:
        return FLOAT(float(x.known()))
    if x.value.type == BIT:
        return code.b.uitofp(x.value, FLOAT)
    if code.checked and exact is not False:
        shifted = code.b.add(x.value, INT(EXACT))
        code.require(
            code.either(code.negated(exact), code.b.icmp_unsigned("<=", shifted, INT(2 * EXACT)))
        )
    return code.b.sitofp(x.value, FLOAT)


def held_as(code: Code, x: Number, kind: IR) -> IR:
    """The same value in a type at least as wide as its own."""
    if kind == FLOAT:
        return as_float(code, x, exact=True)
    return as_int(code, x) if kind == INT else x.value


def is_below(code: Code, value: IR, limit: float) -> IR:
    """abs(value) < limit, which is false for NaN."""
    return code.b.fcmp_ordered("<", code.intrinsic("fabs", value), FLOAT(limit))


def is_finite(code: Code, value: IR) -> IR:
    """math.isfinite(value)."""
    return is_below(code, value, float("inf"))


def refuse_narrow(*numbers: Number) -> None:
    """Refuse the elements of 32-bit arrays, whose arithmetic wraps in NumPy."""
    if any(x.narrow for x in numbers):
        raise Refusal("arithmetic on 32-bit integers is not compiled: use int() or astype(int)")
