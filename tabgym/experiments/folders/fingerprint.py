"""Tell whether two experiments are the same, code included."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.util
import re
from collections.abc import Sequence
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.envs.registration import EnvSpec

from tabgym.agents.settings import SET_ON_SUBCLASSES
from tabgym.compiler.introspection.bytecode import names_used, nested_code
from tabgym.compiler.introspection.ownership import is_installed, is_ours, is_users
from tabgym.experiments.experiment import Experiment
from tabgym.mdp import MDP
from tabgym.planning import PolicyValue
from tabgym.schedules import Schedule

# Neither the engine nor the name of the environment can change a result.
_SETTINGS = (
    "episodes",
    "steps",
    "metrics",
    "checkpoints",
    "use_mask",
    "reset_options",
    "max_episode_steps",
)


class Fingerprinter:
    """Digests data, and users' classes and functions. Installed ones count by name.

    Nothing private to tabgym counts, so that moving its code about leaves saved folders valid.
    """

    def digest(self, value: Any) -> str:
        """A hash that changes whenever the value, or the user's code in it, does."""
        return hashlib.sha256(repr(self.facts(value, [])).encode()).hexdigest()

    def identity(
        self, experiment: Experiment, models: Sequence[MDP], seeds: Sequence[int]
    ) -> dict[str, str]:
        """A digest of each part of an experiment that can change its results."""
        parts = {name: getattr(experiment, name) for name in _SETTINGS}
        if experiment.criterion:
            parts["metrics"] = experiment.metrics, experiment.criterion
        if experiment.own_metrics or experiment.gamma is not None:
            parts["metrics"] = parts["metrics"], experiment.own_metrics, experiment.gamma
        parts["configurations"] = [
            {"agent": c.agent, "factory": c.factory, "options": c.options}
            for c in experiment.configurations
        ]
        # The same code can build another world from a file that has changed.
        parts["environment"] = self.recipe(experiment.make_env), models
        if experiment.model is not None:
            parts["environment"] += (experiment.model,)
        parts["seeds"] = np.array(seeds)
        return {name: self.digest(value) for name, value in parts.items()}

    def recipe(self, make_env: Any) -> Any:
        """The id or function, and the options, that `env_factory` bound."""
        return make_env.args, make_env.keywords

    def facts(self, value: Any, seen: list[Any]) -> Any:
        """The value as plain data. `seen` holds the objects that contain it."""
        if value is None or isinstance(value, (bool, int, float, str, bytes, range)):
            return value
        if isinstance(value, (np.ndarray, np.generic)):
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, (list, tuple)):
            return [self.facts(item, seen) for item in value]
        if isinstance(value, (dict, set, frozenset)):
            items = value.items() if isinstance(value, dict) else value
            return sorted(repr(self.facts(item, seen)) for item in items)
        if any(value is earlier for earlier in seen):
            return "again"
        return self.object_facts(value, [*seen, value])

    def object_facts(self, value: Any, seen: list[Any]) -> Any:
        """The facts of anything but plain data."""
        if isinstance(value, functools.partial):
            return self.facts((value.func, value.args, value.keywords), seen)
        if isinstance(value, FunctionType) and is_users(value):
            defaults = value.__defaults__, value.__kwdefaults__
            read = _values_read(value, self.imports(value))
            return _code_fingerprint(value), self.facts((defaults, read), seen)
        if (wrapped := self.wrapped(value)) is not None:
            return self.facts(wrapped, seen)
        if isinstance(value, (staticmethod, classmethod, MethodType, property)):
            parts = [getattr(value, name, None) for name in ("__func__", "__self__", "fget")]
            return self.facts(parts, seen)
        if isinstance(value, type):
            bases = [vars(base) for base in value.__mro__ if is_users(base)]
            members = [{k: v for k, v in b.items() if _was_written(k, v)} for b in bases]
            return self.ancestry(value), self.facts(members, seen)
        if (contents := self.contents(value)) is not None:
            return self.facts(contents, seen)
        return self.text(value)

    def imports(self, function: FunctionType) -> dict[str, ModuleType]:
        """The modules that count for a function, beside those among its globals."""
        return _own_imports(function)

    def wrapped(self, value: Any) -> Any:
        """The user's functions inside a library's decorator, such as a cache; or None."""
        if isinstance(value, (functools.cached_property, functools.singledispatchmethod)):
            return value.func
        if isinstance(value, functools.partialmethod):
            return value.func, value.args, value.keywords
        if isinstance(value, np.vectorize):
            return value.pyfunc
        if not callable(value) or isinstance(value, type) or is_users(type(value)):
            return None
        attributes = getattr(value, "__dict__", {})
        inner = attributes.get("__wrapped__")
        if inner is None or (isinstance(inner, FunctionType) and not is_users(inner)):
            return None
        return inner, dict(attributes.get("registry", {}))

    def ancestry(self, cls: type) -> list[Any]:
        """The name of a class, and those of its bases as far as tabgym's."""
        bases = () if is_ours(cls) else cls.__bases__
        return [cls.__qualname__, *map(self.ancestry, bases)]

    def contents(self, value: Any) -> Any:
        """What an object holds, or None if it counts by its text."""
        if isinstance(value, EnvSpec) and value.namespace == "tabgym":
            return value.id, value.max_episode_steps, value.kwargs
        if isinstance(value, MDP):
            columns = [np.asarray(column, float) for column in value.outcomes]
            return columns, value.start, value.reward_sd
        if isinstance(value, Env):  # Its text would show none of its options.
            return type(value), {k: v for k, v in vars(value).items() if k != "_cached_spec"}
        if isinstance(value, PolicyValue):
            return value.v, value.q, getattr(value, "policy", None)
        return None if isinstance(value, Schedule) else self.attributes(value)

    def attributes(self, value: Any) -> Any:
        """The contents of a dataclass, a sparse matrix or an object of the user's own."""
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "toarray"):
            return value.nonzero(), value.tocsr().data
        if hasattr(value, "__dict__") and is_users(type(value)):
            return type(value), vars(value)
        return None

    def text(self, value: Any) -> str:
        """An object's repr, without its address, its file or the path to its class in tabgym."""
        return re.sub(r" at 0x\w+| from '.*'|(?<=<)tabgym\.(\w+\.)+", "", repr(value))


def _values_read(function: FunctionType, imports: dict[str, ModuleType]) -> dict[str, Any]:
    """Its globals, and the attributes that it may read of a module of the user's own."""
    values = _outer_values(function) | imports
    names = set(_names_in(function))
    for key, module in values.items():
        if isinstance(module, ModuleType) and is_users(module):
            values[key] = {name: vars(module)[name] for name in names & vars(module).keys()}
    return values


def _own_imports(function: FunctionType) -> dict[str, ModuleType]:
    """The user's modules that a function imports in its body, whether or not it has yet run."""
    names = set(names_used(function.__code__, "IMPORT_NAME")) - {""}
    modules = {}
    for name in sorted(names):
        # An import that fails may be in a branch that never runs.
        with contextlib.suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and spec.has_location and not is_installed(str(spec.origin)):
                modules[f"import {name}"] = importlib.import_module(name)
    return modules


def _names_in(function: FunctionType) -> list[str]:
    """The attribute and global names that a function mentions."""
    return [name for code in nested_code(function.__code__) for name in code.co_names]


def _outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function may read."""
    names = _names_in(function)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells}


def _code_fingerprint(function: FunctionType) -> list[Any]:
    """What a function does, apart from the values that it reads from outside."""
    return [
        (code.co_code, code.co_names, [_stable(c) for c in code.co_consts], code.co_argcount)
        for code in nested_code(function.__code__)
    ]


def _stable(constant: Any) -> Any:
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    return None if isinstance(constant, CodeType) else constant


def _was_written(name: str, member: Any) -> bool:
    """Whether a class has this member from its author, and not from Python or tabgym."""
    return (name[:2] != "__" or callable(member)) and name not in SET_ON_SUBCLASSES
