"""What a policy's code can come to by the names that it mentions, found without running it."""

import gc
from functools import lru_cache, partial
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from tabgym.compiler.introspection.bytecode import names_used
from tabgym.compiler.introspection.ownership import is_ours, is_users

_CONTAINERS = (dict, list, tuple, partial, MethodType, BuiltinMethodType, staticmethod, classmethod)
_IMPLIED = {"__call__", "__getitem__", "__missing__", "__next__", "__wrapped__"}


class Reach:
    """Follows the user's functions and an environment's methods, but no other library code.

    Attributes:
        read: The attributes that the code reads, of any object. They begin as `names`.
        assigned: The attributes that it assigns.
    """

    def __init__(self, given: Any, *names: str) -> None:
        self.read, self.assigned = {*names, *_IMPLIED}, set[str]()
        self._found: dict[int, Any] = {}
        self._holders: list[tuple[Any, bool]] = []
        self._classes: set[tuple[type, bool]] = set()
        self._envs: list[Any] = []
        self._read_outside: set[str] = set()  # Our own `mdp` reads a clock, but seldom heeds it.
        pending = [(given, False)]
        while pending:
            while pending:
                thing, is_envs = pending.pop()
                if id(thing) not in self._found:
                    self._found[id(thing)] = thing
                    pending += [(x, False) for x in self._inside(thing, is_envs)]
            pending = [
                (held[name], is_envs)
                for held, is_envs in self._holders
                for name in sorted(self.read)
                if name in held and id(held[name]) not in self._found
            ]

    @property
    def data(self) -> list[Any]:
        """All that it comes to, other than code."""
        found = (x for x in self._found.values() if not isinstance(x, (ModuleType, type)))
        return [x for x in found if not hasattr(type(x), "__get__")]

    def changing(self, played: list[Any]) -> set[str]:
        """The attributes of an environment that it reads, and that `step` or `reset` assigns.

        One that it steps is its own simulator, unless that is among those `played`.
        """
        envs = [x for x in self._envs if "step" not in self.read or id(x) in map(id, played)]
        return self._read_outside & {y for x in envs for y in Reach(x, "step", "reset").assigned}

    def _inside(self, thing: Any, is_envs: bool) -> list[Any]:
        if isinstance(thing, property):
            thing = thing.fget
        if isinstance(thing, FunctionType):
            return self._named_by(thing) if is_envs or is_users(thing) else []
        if isinstance(thing, ModuleType) and not is_users(thing):
            return []
        if is_env := hasattr(type(thing), "step") and hasattr(type(thing), "reset"):
            self._envs.append(thing)
        classes = (thing if isinstance(thing, type) else type(thing)).__mro__
        self._holders += [(vars(x), is_env) for x in classes if (x, is_env) not in self._classes]
        self._classes.update((x, is_env) for x in classes)
        if type(thing).__dictoffset__ and (held := vars(thing)):
            self._holders.append((held, is_env))
        if isinstance(thing, _CONTAINERS):
            return list(filter(gc.is_tracked, gc.get_referents(thing)))
        return []

    def _named_by(self, function: FunctionType) -> list[Any]:
        read, assigned, named = _names_in(function.__code__)
        self.read.update(read)
        self._read_outside.update(() if is_ours(function) else read)
        self.assigned.update(assigned)
        self._holders.append((vars(function), False))
        return [
            *(function.__globals__[name] for name in named if name in function.__globals__),
            *gc.get_referents(*function.__closure__ or ()),
            function.__defaults__,
            function.__kwdefaults__,
        ]


@lru_cache(1024)
def _names_in(code: CodeType) -> list[list[str]]:
    kinds = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"), ("STORE_ATTR",), ("LOAD_GLOBAL",)
    return [names_used(code, *instructions) for instructions in kinds]
