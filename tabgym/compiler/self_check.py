"""See that the compiler works here, and that this NumPy gives the bits which code relies on."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from tabgym.compiler import machine_code
from tabgym.compiler.call import Stopped
from tabgym.compiler.executable import Executable
from tabgym.compiler.library.numpy_functions import THROUGH_NUMPY
from tabgym.compiler.translation.translator import translate

# Long enough to reach each branch that NumPy takes by a row's length.
_LENGTHS = (1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 64, 65, 127, 129, 257, 1000, 9000)

# Each takes a generator and a row of positive numbers of many sizes, and gives a row or number.
Probe = Callable[[Any, Any], Any]
_PROBES: dict[str, Probe] = {
    "add": lambda rng, x: x.sum() - x[::-2].sum() + _table(rng, x).sum(),
    "mean": lambda rng, x: x.mean() + x.astype(int).mean(),
    "sum along an axis": lambda rng, x: _along_axes(_table(rng, x)),
    "variance": lambda rng, x: (
        _low(x.var()) + _low(x.astype(int).std()) + _low(_table(rng, x).var(0))
    ),
    "matmul": lambda rng, x: (
        _products(np.matmul, _table(rng, x), x) + _products_of_slices(np.matmul, _table(rng, x), x)
        if len(x) > 1
        else x @ x
    ),
    "dot": lambda rng, x: _products(np.dot, _table(rng, x), x) if len(x) > 1 else 0.0,
    "dot of a slice": lambda rng, x: (
        _products_of_slices(np.dot, _table(rng, x), x) if len(x) > 1 else 0.0
    ),
    "logaddexp": lambda rng, x: np.logaddexp(x / 100, -x[0]) - np.logaddexp.reduce(x / 100),
    "argsort": lambda rng, x: (
        np.floor(x).argsort() + x.astype(int).argsort() / 3 + np.floor(x).argsort(kind="stable") / 7
    ),
    "assignment between overlapping arrays": lambda rng, x: _reversed_in_place(x.copy()),
    "power": lambda rng, x: _powers(x),
    "integers": lambda rng, x: (
        rng.integers(len(x), size=len(x))
        ^ rng.integers(1, 3 * 2**29, len(x))
        ^ rng.integers(2**32)
        ^ rng.integers(-(2**63), 2**63) >> 20
    ),
    "uniform": lambda rng, x: rng.uniform(-1, x) + rng.uniform(),
    "normal": lambda rng, x: rng.normal(1, x) + rng.normal(),
    "standard_normal": lambda rng, x: rng.standard_normal(len(x)) + rng.standard_normal(),
    "exponential": lambda rng, x: rng.exponential(x) + rng.exponential(),
    "gamma": lambda rng, x: rng.gamma(x, 3) + rng.gamma(1.0),
    "standard_gamma": lambda rng, x: rng.standard_gamma(x) + rng.standard_gamma(1.0),
    "beta": lambda rng, x: rng.beta(x, x[::-1]) + rng.beta(1, 1),
    "binomial": lambda rng, x: rng.binomial(x.astype(int), rng.random(len(x))) + rng.binomial(9, 1),
    "poisson": lambda rng, x: rng.poisson(x) + rng.poisson(),
    "dirichlet": lambda rng, x: rng.dirichlet(x) + rng.dirichlet(x / x.max() / 11),
    "choice": lambda rng, x: rng.choice(x, 5) + rng.choice(len(x), p=x / x.sum()) + rng.choice(9),
}


def _of_row_and_number(function: Any) -> Probe:
    return lambda rng, x: function(x / 100) - function(x[0] / 100)


_PROBES |= {name: _of_row_and_number(getattr(np, name)) for name in THROUGH_NUMPY}


def _table(rng: Any, x: Any) -> Any:
    """Eleven rows as long as `x`."""
    return rng.standard_normal((11, len(x))) * x


def _low(x: Any) -> Any:
    """The last bits of some numbers, added up. In a plain sum, the largest would hide the rest."""
    return np.sum((x * 2.0**12 + np.zeros(1)) % 1.0)


def _along_axes(table: Any) -> Any:
    across = _low(table.sum(axis=1)) + _low(table[:, ::-2].sum(axis=1)) + _low(table[:, :1].sum(0))
    return across + _low(table.sum(axis=0)) + _low(table[::-1, ::2].sum(axis=0))


def _products(times: Any, table: Any, x: Any) -> Any:
    square = times(table[:, :11].copy(), table[: min(len(x), 11), -9:].copy())
    of_rows = _low(times(x, table[1])) + _low(times(table, x))
    return of_rows + _low(times(table[:, 0].copy(), table)) + _low(square)


def _products_of_slices(times: Any, table: Any, x: Any) -> Any:
    of_rows = _low(times(x[::-1], table[2])) + _low(times(table[:, 1], table[:, 0]))
    square = times(table[:, :11], table[: min(len(x), 11), -9:])
    of_tables = _low(times(table[:, 0], table)) + _low(times(table[::-1], x)) + _low(square)
    return of_rows + of_tables + _low(times(table[:, ::-1], x[::-1]))


def _reversed_in_place(x: Any) -> Any:
    """NumPy 2.0.0 reads what it has just written, where later ones read from a copy."""
    x[np.arange(len(x))] = x[::-1]
    return x


def _powers(x: Any) -> Any:
    """Every mixture of NumPy's integers and Python's floats, with the exponents it treats apart."""
    results = np.zeros(min(len(x), 200))
    for place in range(len(results)):
        count = np.int64(x[place] * 50 + 1)
        exponent = (0.5, -1.0, 2.0, -0.5, 0.6, 1.0, 0.0)[place % 7]
        results[place] = count**exponent if place % 2 else 0.999**count
    return results


def try_compiling() -> None:
    """Raise unless each stage works, from translation to executable memory. No cache helps it."""
    translation = translate((abs, -1), checked=True)
    machine_code.load(translation.source, translation.symbols, on_disk=False)


def disagreements(relied_on: Mapping[str, str]) -> list[str]:
    """A reason for each of these functions, by name and place, that cannot be relied on."""
    return [
        f"this NumPy's {name} gives other bits than the compiled one ({place})"
        for name, place in relied_on.items()
        if name in _PROBES and not _agrees(_PROBES[name])
    ]


@cache
def _agrees(probe: Probe) -> bool:
    translation = translate((_record, probe, *_example(1)), checked=True)
    if translation.reasons:
        return False
    executable = Executable(translation)
    for length in _LENGTHS:
        expected, found = _example(length), _example(length)
        _record(probe, *expected)
        try:
            with executable.bound(translation.inputs.read((_record, probe, *found)) or []) as call:
                call()
        except Stopped:
            return False
        if found[2].tobytes() != expected[2].tobytes():
            return False
    return True


def _example(length: int) -> tuple[np.random.Generator, Any, Any]:
    rng = np.random.default_rng(length)
    return rng, 10 ** rng.uniform(-2, 3, length), np.zeros(length + 6)


def _record(probe: Probe, rng: np.random.Generator, x: Any, results: Any) -> None:
    found = probe(rng, x) + np.zeros(1)
    results[: len(found)] = found
    results[-1] = rng.random()  # It must also have used up as many random bits.
