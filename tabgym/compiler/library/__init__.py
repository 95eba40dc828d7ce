"""The functions and methods that compiled code may call. Nothing else is compiled.

Each is a `Primitive` that writes its own code, or plain Python that is compiled in its place.
"""

from typing import Any

from tabgym.compiler.intrinsics import inverse_power
from tabgym.compiler.library import distributions, numpy_functions, powers, python_functions, rows

FUNCTIONS: dict[Any, Any] = python_functions.FUNCTIONS | numpy_functions.FUNCTIONS | rows.FUNCTIONS
FUNCTIONS[inverse_power] = powers.looked_up
ARRAY_ATTRIBUTES = numpy_functions.ATTRIBUTES
ARRAY_METHODS: dict[str, Any] = {**numpy_functions.METHODS, **rows.METHODS}
GENERATOR_METHODS = distributions.METHODS
