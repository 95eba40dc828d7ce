"""Compiled code gets the last bit of each function from the C library that Python uses."""

import math

import numpy as np
import pytest

from tabgym.compiler import Program
from tabgym.compiler.codegen.numpy_routines import pcg64_words
from tabgym.compiler.intrinsics import fused_multiply_add

NAMES = "acos asin atan cos cosh erf erfc exp expm1 log log10 log1p log2 sin sinh tan tanh"


def apply(function, x, results):
    for place in range(len(x)):
        results[place] = function(float(x[place]))


@pytest.mark.parametrize(
    "function",
    [
        *(getattr(math, name) for name in NAMES.split()),
        lambda x: (1000 * x) ** -0.6,
        lambda x: math.pow(0.99, 1000 * x) + math.fmod(1000 * x, 0.3),
        lambda x: round(math.floor(1000 * x) / 2),
        lambda x: fused_multiply_add(x, 0.3, 1.0),
    ],
)
def test_a_function_has_pythons_bits(function):
    x = np.random.default_rng(0).random(20_000)
    expected, found = np.zeros((2, len(x)))
    apply(function, x, expected)
    with Program(apply, function, x, found).bound() as call:
        call()
    assert found.tobytes() == expected.tobytes()


def test_the_default_generator_is_stepped_without_a_call():
    assert pcg64_words() in [(0, 1, 2, 3), (1, 0, 3, 2)]
