"""The primitives by which compiled code reads Python's objects. Nothing here is checked."""

import ctypes

import numpy as np

from tabgym.compiler.codegen.code import Code, c_address
from tabgym.compiler.codegen.values import (
    FLOAT,
    INT,
    IR,
    NONE,
    POINTER,
    Primitive,
    Static,
    Tuple,
    Value,
    integer,
    number,
    real,
)


def _pointer(code: Code, address: Value) -> IR:
    return code.b.inttoptr(number(address).value, POINTER)


def _words(values: tuple[Value, ...]) -> list[IR]:
    return [number(value).value for value in values]


@Primitive
def word(code: Code, address: Value) -> Value:
    """The integer at an address."""
    return integer(code.b.load(_pointer(code, address), typ=INT))


@Primitive
def put(code: Code, address: Value, value: Value) -> Value:
    """Write an integer or a float at an address."""
    code.b.store(number(value).value, _pointer(code, address))
    return NONE


@Primitive
def real_at(code: Code, address: Value) -> Value:
    """The float at an address."""
    return real(code.b.load(_pointer(code, address), typ=FLOAT))


@Primitive
def c_arguments(code: Code) -> Value:
    """The three words that the machine code was called with."""
    return Tuple(tuple(integer(code.b.ptrtoint(x, INT)) for x in code.function.args))


@Primitive
def call_at(code: Code, address: Value, /, *arguments: Value) -> Value:
    """Call the machine code at an address."""
    return integer(code.call_address(number(address).value, INT, *_words(arguments)))


@Primitive
def python(code: Code, name: Static, /, *arguments: Value) -> Value:
    """Call a function of Python's C interface. Of a C int, only the low half is meaningful."""
    address = c_address(ctypes.pythonapi[name.value])
    return integer(code.foreign(name.value, address, INT, *_words(arguments)))


@Primitive
def address_of(code: Code, name: Static) -> Value:
    """The address of one of a few objects that last for ever."""
    data = code.foreign_data(f"object.{name.value}", id(_LASTING[name.value]))
    return integer(code.b.ptrtoint(data, INT))


_LASTING = {
    **{repr(value): value for value in (None, NotImplemented, True, False)},
    **{cls.__name__: cls for cls in (int, float, bool, np.ndarray)},
    **{"np.int": np.int64, "np.float": np.float64, "np.bool": np.bool_, "np.True": np.True_},
    **{"np.False": np.False_, "Generator": np.random.Generator, "PCG64": np.random.PCG64},
}
