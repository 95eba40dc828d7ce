"""Call the C code that NumPy itself runs, which is the surest way to get its bits.

NumPy picks sums, sorts and exponentials to suit the processor, so no port would match everywhere.
"""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tabgym.compiler.codegen.code import Code, c_address
from tabgym.compiler.codegen.values import FLOAT, INT, INT32, IR, Refusal

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# Places that NumPy 2's binary interface fixes: PyDataType_GetArrFuncs in the table of its
# C functions, and the first argsort in the table which that returns.
_GET_ARRAY_FUNCTIONS, _ARGSORTS = 365, 36
# Likewise PyUFunc_getfperr among the ufuncs' functions, and the errors in it that NumPy warns of.
_TAKE_FLOAT_ERRORS, _WARNED_OF = 28, 0b1011
# Before 2.3, NumPy adds up a long row one buffer at a time.
_BUFFER, _SUMS_BY_BUFFER = 8192, np.lib.NumpyVersion(np.__version__) < "2.3.0"
# Machine code points into these for good.
_capsules: list[object] = []
_SORT_KINDS = {"quicksort": 0, "stable": 2}


def run_loop(code: Code, name: str, count: IR, operands: Sequence[tuple[IR, IR]]) -> None:
    """Run a ufunc on `count` floats. Operands are (address, stride in bytes), the output last."""
    _call_loop(code, name, [address for address, _ in operands], [count], [x for _, x in operands])


def matrix_product(code: Code, tables: Sequence[tuple[IR, Sequence[IR], Sequence[IR]]]) -> None:
    """Multiply two tables of floats into a third. Each is its address, shape and strides."""
    b, strides = code.b, [INT(0)] * 3
    for _, shape, steps in tables:
        for extent, step in zip(shape, steps, strict=True):
            # NumPy chooses among BLAS's routines by the strides, and makes these ones 0.
            strides.append(
                b.select(b.icmp_signed("==", extent, INT(1)), INT(0), b.mul(step, INT(8)))
            )
    counts = [INT(1), *tables[0][1], tables[1][1][1]]
    _call_loop(code, "matmul", [table[0] for table in tables], counts, strides)


def _call_loop(
    code: Code, name: str, addresses: Sequence[IR], counts: Sequence[IR], strides: Sequence[IR]
) -> None:
    code.relied_on.setdefault(name, code.place())
    record = code.foreign_data(f"loop.{name}", _loop(name))
    loop, context, extra = (
        code.b.load(code.offset(record, INT(word), INT), typ=INT) for word in range(3)
    )
    addresses = [code.b.ptrtoint(address, INT) for address in addresses]
    lists = (_listed(code, words) for words in (addresses, counts, strides))
    code.call_address(loop, INT32, context, *lists, extra)


def of_scalars(code: Code, name: str, *arguments: IR) -> IR:
    """A ufunc of single floats."""
    result = _listed(code, [FLOAT(0.0)], room=8)
    inputs = [_listed(code, [argument], room=8) for argument in arguments]
    run_loop(code, name, INT(1), [(address, INT(0)) for address in (*inputs, result)])
    return code.b.load(result, typ=FLOAT)


def pairwise_sum(code: Code, data: IR, count: IR, stride: IR) -> IR:
    """The sum of `count` floats, added in NumPy's order."""
    b, total = code.b, _listed(code, [FLOAT(0.0)])

    def add(start: IR, length: IR) -> None:
        run_loop(code, "add", length, [(total, INT(0)), (start, stride), (total, INT(0))])

    if _SUMS_BY_BUFFER:
        with code.loop(b.sdiv(b.add(count, INT(_BUFFER - 1)), INT(_BUFFER))) as piece:
            done = b.mul(piece, INT(_BUFFER))
            length = code.intrinsic("smin", b.sub(count, done), INT(_BUFFER))
            add(code.offset(data, b.mul(done, stride)), length)
    else:
        add(data, count)
    return b.load(total, typ=FLOAT)


def argsort(code: Code, dtype: str, kind: str, data: IR, order: IR, count: IR) -> None:
    """Rearrange `order`, which starts as range(count), so that it sorts contiguous `data`."""
    if kind not in _SORT_KINDS or not np.__version__.startswith("2."):
        raise Refusal(f"argsort of kind {kind!r} is not compiled with this NumPy")
    table = _words(_capsule_pointer(np._core._multiarray_umath._ARRAY_API, None))  # type: ignore[attr-defined]
    functions_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(table[_GET_ARRAY_FUNCTIONS])
    address = _words(functions_of(np.dtype(dtype)))[_ARGSORTS + _SORT_KINDS[kind]]
    status = code.foreign(f"argsort.{dtype}.{kind}", address, INT32, data, order, count, INT(0))
    code.insist(code.b.icmp_signed("==", status, INT32(0)), MemoryError)


def sample(code: Code, name: str, result: IR, *arguments: IR) -> IR:
    """Call one of the functions in NumPy's C interface for random numbers."""
    try:
        function = ctypes.CDLL(np.random._generator.__file__)[f"random_{name}"]
    except AttributeError:
        raise Refusal(f"this NumPy does not offer {name} to compiled code") from None
    return code.foreign(name, c_address(function), result, *arguments)


def require_no_float_error(code: Code) -> None:
    """Stop if anything since the start has overflowed, divided by 0 or made a NaN."""
    table = _words(_capsule_pointer(np._core._multiarray_umath._UFUNC_API, None))  # type: ignore[attr-defined]
    errors = code.foreign("float_errors", table[_TAKE_FLOAT_ERRORS], INT32)
    code.entry.call(errors.callee, [])  # Taking them clears them.
    code.insist(code.b.icmp_unsigned("==", code.b.and_(errors, INT32(_WARNED_OF)), INT32(0)))


def generator_address(rng: np.random.Generator) -> int:
    """Where NumPy keeps the generator's bitgen_t: its state's address, then its functions."""
    return int(_capsule_pointer(rng.bit_generator.capsule, b"BitGenerator"))


@cache
def pcg64_words() -> tuple[int, ...] | None:
    """The places of the low and high halves of PCG64's state and of its increment, if known."""
    rng = np.random.Generator(np.random.PCG64(0))
    held = _words(_words(_words(generator_address(rng))[0])[0])[:4]
    numbers = rng.bit_generator.state["state"]
    # Windows has no 128-bit integers, and there the high half comes first.
    halves = [half for name in ("state", "inc") for half in divmod(numbers[name], 2**64)[::-1]]
    return tuple(map(held.index, halves)) if set(held) == set(halves) else None


@cache
def _loop(name: str) -> int:
    """The address of a ufunc's (loop, context, extra data)."""
    ufunc: Any = getattr(np, name)
    try:
        _, capsule = ufunc._resolve_dtypes_and_context((np.dtype(float),) * ufunc.nargs)
        ufunc._get_strided_loop(capsule)
        _capsules.append(capsule)
        return int(_capsule_pointer(capsule, b"numpy_1.24_ufunc_call_info"))
    except (AttributeError, TypeError, ValueError):
        raise Refusal(f"this NumPy does not offer its {name} loop to compiled code") from None


def _words(address: int) -> Any:
    return ctypes.cast(address, ctypes.POINTER(ctypes.c_uint64))


def _listed(code: Code, words: Sequence[IR], room: int = 0) -> IR:
    """The address of these words, with `room` unused ones after them."""
    start = code.reserve(INT, len(words) + room)
    for position, word in enumerate(words):
        code.b.store(word, code.offset(start, INT(position), INT))
    return start
