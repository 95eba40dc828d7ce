"""Send one thread's calls of `np.random.*` and `random.*` to stand-ins."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import BuiltinMethodType, MethodType, ModuleType
from typing import Any

import numpy as np

from tabgym.compiler.introspection.ownership import package_of
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.chance.system_inputs import (
    CALENDARS,
    Calendar,
    no_unseeded_random,
    system_inputs,
)
from tabgym.errors import NoModelError
from tabgym.support.rng import GLOBAL_GENERATORS, set_state, state_of

_DATE_LIBRARIES = ("dateutil", "matplotlib", "numpy", "pandas", "tabgym")
_METHODS = (MethodType, BuiltinMethodType, type(np.random.rand))


class _Diversion(Opaque):
    """Takes the place of a function, and calls a stand-in if its thread is exploring."""

    def __init__(self, real: Any, stand_in: Any, sources: "_Sources") -> None:
        self.real, self.stand_in, self.sources = real, stand_in, sources

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        sources = self.sources
        if sources.applies():
            return self.stand_in(*arguments, **options)
        sources.check()
        try:
            return self.real(*arguments, **options)
        finally:
            sources.states = _states()

    def __deepcopy__(self, _: Any) -> "_Diversion":
        return self


class _Sources:
    """Watches the real generators for draws that got past the diversions."""

    def __init__(self, is_exploring: Callable[[], bool]) -> None:
        self.is_exploring, self.thread = is_exploring, threading.get_ident()
        self.states, self.was_bypassed = _states(), False

    def applies(self) -> bool:
        return threading.get_ident() == self.thread and self.is_exploring()

    def check(self) -> None:
        if _states() != self.states:
            self.was_bypassed = True
            for generator, state in zip(GLOBAL_GENERATORS, self.states, strict=True):
                set_state(generator, state)


def undiverted(thing: Any) -> Any:
    """The function that `thing` takes the place of, or else `thing` itself."""
    return thing.real if type(thing) in (_Diversion, Calendar) else thing


def _states() -> list[bytes]:
    return list(map(state_of, GLOBAL_GENERATORS))


@contextmanager
def diverted(
    legacy: Any, python: Any, fresh: Any, is_exploring: Callable[[], bool]
) -> Iterator[None]:
    """Divert the functions under every name that a module has for them.

    Args:
        legacy: The stand-in for `np.random.*`.
        python: The stand-in for `random.*`.
        fresh: The stand-in for what `np.random.default_rng()` gives without a seed.
        is_exploring: Tells whether the environment's own code is running.
    """
    default_rng = np.random.default_rng
    stand_ins = {
        id(default_rng): lambda seed=None: fresh if seed is None else default_rng(seed),
        id(np.random.seed): legacy.seed,
        id(np.random.sample): legacy.random,
        id(np.random.ranf): legacy.random,
    }
    stand_ins |= system_inputs()
    for module, stand_in in ((np.random, legacy), (random, python)):
        real = module.random.__self__
        for name, function in vars(module).items():
            if type(function) in _METHODS and getattr(function, "__self__", None) is real:
                stand_ins[id(function)] = getattr(stand_in, name)
    with ExitStack() as undo:
        sources = _Sources(is_exploring)
        undo.enter_context(no_unseeded_random(sources.applies))
        for names in _namespaces():
            _divert_calendars(names, sources, undo)
            if stand_ins.keys().isdisjoint(map(id, list(names.values()))):
                continue
            for name, function in list(names.items()):
                if id(function) in stand_ins:
                    names[name] = _Diversion(function, stand_ins[id(function)], sources)
                    undo.callback(names.__setitem__, name, function)
        try:
            yield
        finally:
            sources.check()
    if sources.was_bypassed:
        raise NoModelError(
            "the environment draws from a global generator through a function that it has stored; "
            "call it as random.name(...) or np.random.name(...), or use self.np_random"
        )


def _divert_calendars(names: dict[str, Any], sources: _Sources, undo: ExitStack) -> None:
    """Replace `datetime` in a module, unless it is a library that needs the real classes."""
    package = package_of(str(names.get("__name__")))
    if package in sys.stdlib_module_names or package in _DATE_LIBRARIES:
        return
    for name, thing in list(names.items()):
        if id(thing) in CALENDARS:
            names[name] = Calendar(thing, sources.applies)
            undo.callback(names.__setitem__, name, thing)


def _namespaces() -> list[dict[str, Any]]:
    return [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
