"""The functions and methods that compiled code may call. Nothing else is compiled.

Each is a `Primitive` that writes its own code, or plain Python that is compiled in its place.
"""

from typing import Any

import numpy as np

from tabgym.compiler.intrinsics import inverse_power
from tabgym.compiler.library import (
    distributions,
    numpy_functions,
    picking,
    powers,
    products,
    python_functions,
    rows,
)

FUNCTIONS: dict[Any, Any] = python_functions.FUNCTIONS | numpy_functions.FUNCTIONS | rows.FUNCTIONS
FUNCTIONS |= products.FUNCTIONS | {inverse_power: powers.looked_up}
ARRAY_ATTRIBUTES = numpy_functions.ATTRIBUTES
ARRAY_METHODS: dict[str, Any] = {**numpy_functions.METHODS, **rows.METHODS, "dot": products.dot}
UFUNC_METHODS: dict[tuple[Any, str], Any] = {
    (np.add, "at"): picking.add_at,
    (np.logaddexp, "reduce"): rows.log_of_total,
}
GENERATOR_METHODS = distributions.METHODS
