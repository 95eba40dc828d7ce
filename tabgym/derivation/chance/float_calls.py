"""Let `float(noise)` give the noise back, which `__float__` is not allowed to do.

While a run is explored, a function that makes such a call has code in which calls of `float` are
calls of `_keep_noise`. Its other uses of the name, as in `dtype=float`, are as they were.
"""

import builtins
import gc
from types import CodeType, FunctionType
from typing import Any

from tabgym.compiler.introspection.bytecode import with_calls_renamed
from tabgym.derivation.chance.real_numbers import RandomReal

_NAME = "<float that keeps noise>"


def _keep_noise(value: Any = 0.0, /) -> Any:
    return value if type(value) is RandomReal else float(value)


class FloatCalls:
    """The functions whose calls of `float` have been seen to meet noise."""

    def __init__(self) -> None:
        self._codes: dict[FunctionType, tuple[CodeType, CodeType]] = {}

    def add(self, code: CodeType) -> bool:
        """Take in the functions that run this code, and say whether any was new."""
        rewritten = with_calls_renamed(code, "float", _NAME)
        functions = [
            function
            for function in gc.get_referrers(code)
            if type(function) is FunctionType and function.__code__ is code
            if "float" not in function.__globals__
        ]
        # A function that each run makes afresh comes with its old code every time.
        if rewritten is None or any(code is old for old, _ in self._codes.values()):
            return False
        self._codes |= dict.fromkeys(functions, (code, rewritten))
        return bool(functions)

    def __enter__(self) -> None:
        for function, (_, rewritten) in self._codes.items():
            vars(builtins)[_NAME] = _keep_noise
            function.__code__ = rewritten

    def __exit__(self, *error: object) -> None:
        for function, (code, _) in self._codes.items():
            function.__code__ = code
            vars(builtins).pop(_NAME, None)
