"""Where NumPy shifts and scales a draw with a single rounding, as it does on Apple Silicon.

Such a draw is the formula `(fused_add, shift, (unrounded_product, scale, draw))`.
"""

import numpy as np

from tabgym.compiler.intrinsics import fused_multiply_add


def unrounded_product(a: float, b: float) -> tuple[float, float]:
    """A product, left as its factors for `fused_add`."""
    return a, b


def fused_add(shift: float, product: tuple[float, float]) -> float:
    """The sum with an `unrounded_product`."""
    return fused_multiply_add(*product, shift)


def _is_fused() -> bool:
    """The two ways differ in about a tenth of these draws."""
    whole, parts = np.random.default_rng(0), np.random.default_rng(0)
    return bool((whole.normal(1, 0.3, 1000) != 1 + 0.3 * parts.standard_normal(1000)).any())


# `normal` and `uniform` are built together, so one tells of both.
NUMPY_FUSES = _is_fused()
