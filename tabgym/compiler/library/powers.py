"""A table of the powers in the default step size, which would otherwise take half of a step."""

from functools import cache

import numpy as np

from tabgym.compiler.codegen import arithmetic
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import as_float, as_int
from tabgym.compiler.codegen.values import FLOAT, INT, Primitive, Value, number, real
from tabgym.compiler.parts import inverse_power
from tabgym.support.arrays import Floats

_POWER, _COUNTS = 0.6, 2**17


@cache
def _table() -> Floats:
    """Python works out each entry, so the bits are its own. The first is for a count of 1."""
    return np.array([inverse_power(count, _POWER) for count in range(1, _COUNTS + 1)])


@Primitive
def looked_up(code: Code, count: Value, power: Value) -> Value:
    """`inverse_power`, from the table where that has it."""
    b, exponent = code.b, as_float(code, number(power))
    place, result = b.sub(as_int(code, number(count)), INT(1)), code.reserve(FLOAT)
    is_usual = b.fcmp_ordered("==", exponent, FLOAT(_POWER))
    with b.if_else(b.and_(is_usual, b.icmp_unsigned("<", place, INT(_COUNTS)))) as (found, other):
        with found:
            table = b.ptrtoint(code.foreign_data("powers", _table().ctypes.data), INT)
            address = b.inttoptr(b.add(table, b.mul(place, INT(8))), code.inputs.type)
            b.store(code.load(address, FLOAT, "powers"), result)
        with other:
            base = real(as_float(code, number(count)))
            b.store(arithmetic.binary(code, "**", base, real(b.fneg(exponent))).value, result)
    return real(b.load(result, typ=FLOAT))
