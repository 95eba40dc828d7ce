"""A table of the powers in the default step size, which would otherwise take half of a step."""

import numpy as np

from tabgym.compiler.codegen import arithmetic
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import as_float, as_int
from tabgym.compiler.codegen.values import FLOAT, INT, Primitive, Value, number, real

_POWER, _COUNTS = 0.6, 2**22
# Compiled code fills in an entry when it first needs it, so only the part in use takes memory.
# Threads that fill in the same entry write the same bits.
_TABLE = np.zeros(_COUNTS)


@Primitive
def looked_up(code: Code, count: Value, power: Value) -> Value:
    """`inverse_power`, from the table where that has it."""
    b, exponent = code.b, as_float(code, number(power))
    place, result = as_int(code, number(count)), code.reserve(FLOAT)
    is_usual = b.fcmp_ordered("==", exponent, FLOAT(_POWER))
    is_listed = b.and_(is_usual, b.icmp_unsigned("<", place, INT(_COUNTS)))
    table = b.ptrtoint(code.foreign_data("powers", _TABLE.ctypes.data), INT)
    address = b.inttoptr(b.add(table, b.mul(place, INT(8))), code.inputs.type)
    b.store(FLOAT(0), result)
    with b.if_then(is_listed):
        b.store(code.load(address, FLOAT, "powers"), result)
    with b.if_then(b.fcmp_ordered("==", b.load(result, typ=FLOAT), FLOAT(0))):
        base = real(as_float(code, number(count)))
        value = arithmetic.binary(code, "**", base, real(b.fneg(exponent))).value
        b.store(value, result)
        with b.if_then(is_listed):
            code.store(value, address, "powers")
    return real(b.load(result, typ=FLOAT))
