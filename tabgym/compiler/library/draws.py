"""Single draws from a NumPy generator, which advance its own state."""

from llvmlite import ir

from tabgym.compiler.codegen import numpy_routines
from tabgym.compiler.codegen.code import Code
from tabgym.compiler.codegen.conversions import as_float, as_index
from tabgym.compiler.codegen.values import (
    BYTE,
    FLOAT,
    INT,
    INT32,
    IR,
    POINTER,
    Generator,
    Number,
    Primitive,
    Static,
    Value,
    integer,
    number,
    real,
)

_WIDE = ir.IntType(128)
_PCG64_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_NEXT_UINT32, _NEXT_DOUBLE = 2, 3  # Their places in NumPy's bitgen_t.
# More than the table in which NumPy keeps what it works out for a binomial draw.
_BINOMIAL_TABLE = ir.ArrayType(INT, 32)


@Primitive
def uniform_draw(code: Code, rng: Generator) -> Value:
    """rng.random(). This one is on every step, so PCG64 is stepped in place without a call."""
    if not rng.is_pcg64:
        return real(_ask(code, rng, _NEXT_DOUBLE, FLOAT))
    top_bits = code.b.lshr(_pcg64_word(code, rng), INT(11))
    return real(code.b.fmul(code.b.sitofp(top_bits, FLOAT), FLOAT(2.0**-53)))


@Primitive
def half_word_draw(code: Code, rng: Generator) -> Value:
    """32 random bits. PCG64 makes 64 at a time, and keeps the upper half for the next call."""
    b = code.b
    if not rng.is_pcg64:
        return integer(b.zext(_ask(code, rng, _NEXT_UINT32, INT32), INT))
    state = _pointer_at(code, rng.address)
    has_spare, spare = (code.offset(state, INT(place), INT32) for place in (2, 3))
    half = code.variable(code.load(spare, INT32, "PCG64"))
    needs_word = b.icmp_signed("==", code.load(has_spare, INT32, "PCG64"), INT32(0))
    code.store(b.zext(needs_word, INT32), has_spare, "PCG64")
    with b.if_then(needs_word):
        word = _pcg64_word(code, rng)
        b.store(b.trunc(word, INT32), half)
        code.store(b.trunc(b.lshr(word, INT(32)), INT32), spare, "PCG64")
    return integer(b.zext(b.load(half, typ=INT32), INT))


def _ask(code: Code, rng: Generator, place: int, result: IR) -> IR:
    """Call one of the bit generator's own functions."""
    function = code.b.load(code.offset(rng.address, INT(place), INT), typ=INT)
    return code.call_address(function, result, _pointer_at(code, rng.address))


def _pointer_at(code: Code, address: IR) -> IR:
    pointer = code.b.load(address, typ=POINTER)
    pointer.set_metadata("invariant.load", code.module.add_metadata([]))
    return pointer


def _pcg64_word(code: Code, rng: Generator) -> IR:
    words = _pointer_at(code, _pointer_at(code, rng.address))
    b = code.b
    places = [code.offset(words, INT(word), INT) for word in numpy_routines.pcg64_words() or ()]
    halves = [b.zext(code.load(place, INT, "PCG64"), _WIDE) for place in places]
    state, increment = (b.or_(halves[i], b.shl(halves[i + 1], _WIDE(64))) for i in (0, 2))
    state = b.add(b.mul(state, _WIDE(_PCG64_MULTIPLIER)), increment)
    low, high = b.trunc(state, INT), b.trunc(b.lshr(state, _WIDE(64)), INT)
    code.store(low, places[0], "PCG64")
    code.store(high, places[1], "PCG64")
    mixed = b.xor(high, low)
    return code.intrinsic("fshr", mixed, mixed, b.lshr(high, INT(58)))


@Primitive
def real_draw(code: Code, name: Static, rng: Generator, /, *parameters: Value) -> Value:
    """A draw from the named distribution of floats."""
    floats = [as_float(code, number(x)) for x in parameters]
    return real(numpy_routines.sample(code, name.value, FLOAT, rng.address, *floats))


@Primitive
def poisson_draw(code: Code, rng: Generator, mean: Number) -> Value:
    """rng.poisson(mean)."""
    return integer(numpy_routines.sample(code, "poisson", INT, rng.address, as_float(code, mean)))


@Primitive
def binomial_draw(code: Code, rng: Generator, n: Number, p: Number) -> Value:
    """rng.binomial(n, p)."""
    table = code.variable(_BINOMIAL_TABLE(None))
    arguments = as_float(code, p), as_index(code, n), table
    return integer(numpy_routines.sample(code, "binomial", INT, rng.address, *arguments))


@Primitive
def integer_draw(code: Code, rng: Generator, least: Number, most: Number) -> Value:
    """A draw from least to most, both included. They may lie 2**64 - 1 apart."""
    start = as_index(code, least)
    span = code.b.sub(as_index(code, most), start)
    drawn = numpy_routines.sample(
        code, "bounded_uint64", INT, rng.address, start, span, INT(0), BYTE(0)
    )
    return integer(drawn, numpy=True)


@Primitive
def one_below(code: Code, bound: Value) -> Value:
    """bound - 1, even for 2**63."""
    if bound == Static(2**63):
        return integer(2**63 - 1)
    return code.call(Static(_less_one), [bound])


def _less_one(bound: int) -> int:
    return bound - 1
