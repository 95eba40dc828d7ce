"""Let `float(noise)` give the noise back, which `__float__` is not allowed to do.

The worker's copy of a function that makes such a call gets code in which calls of `float` are
calls of `_keep_noise`. Its other uses of the name, as in `dtype=float`, are as they were.
"""

import builtins
import gc
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakValueDictionary

from tabgym.compiler.introspection.bytecode import with_calls_renamed
from tabgym.derivation.chance.real_numbers import RandomReal

_NAME = "<float that keeps noise>"
_rewritten: WeakValueDictionary[int, CodeType] = WeakValueDictionary()


def _keep_noise(value: Any = 0.0, /) -> Any:
    return value if type(value) is RandomReal else float(value)


def keep_noise_in(code: CodeType) -> bool:
    """Rewrite the functions that run this code, and say whether there were any."""
    if (rewritten := with_calls_renamed(code, "float", _NAME)) is None:
        return False
    # A function that each run makes afresh comes with its old code every time.
    if _rewritten.get(id(code)) is code:
        return False
    _rewritten[id(code)] = code
    vars(builtins)[_NAME] = _keep_noise
    functions = [
        function
        for function in gc.get_referrers(code)
        if type(function) is FunctionType and function.__code__ is code
        if "float" not in function.__globals__
    ]
    for function in functions:
        function.__code__ = rewritten
    return bool(functions)
