"""Tell whether two experiments are the same, code included."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.util
import re
from collections.abc import Sequence
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from tabgym.agents.settings import SET_ON_SUBCLASSES
from tabgym.compiler.introspection.bytecode import names_mentioned, names_used, nested_code
from tabgym.compiler.introspection.ownership import is_installed, is_ours, is_users, package_of
from tabgym.experiments.experiment import Experiment
from tabgym.mdp import MDP
from tabgym.planning import PolicyValue
from tabgym.schedules import Schedule
from tabgym.support.user_code import is_environment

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


# Members of a set are put in order by what they hold, and what that holds, this far down.
RANKING_DEPTH = 8


class Seen:
    """The objects met so far. Each is described once, however many others refer to it."""

    def __init__(self, *objects: Any) -> None:
        self.objects, self._numbers = list(objects), dict[int, int]()

    def number_of(self, value: Any) -> int:
        """An object's place in `objects`, at the end of which a new one is put."""
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self.objects)
            self.objects.append(value)
        return self._numbers[id(value)]


class Fingerprinter:
    """Digests data, and users' classes and functions. Installed ones count by name.

    Nothing private to tabgym counts, so that moving its code about leaves saved folders valid.
    """

    def digest(self, value: Any) -> str:
        """A hash that changes whenever the value, or the user's code in it, does."""
        digest = hashlib.sha256(repr(self.facts(value, seen := Seen())).encode())
        for found in seen.objects:  # The list grows on the way.
            digest.update(repr(self.object_facts(found, seen)).encode())
        return digest.hexdigest()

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
        parts["environment"] = self.recipe(experiment.make_env), list(map(self.world, models))
        if experiment.model is not None:
            parts["environment"] += (experiment.model,)
        parts["seeds"] = np.array(seeds)
        return {name: self.digest(value) for name, value in parts.items()}

    def recipe(self, make_env: Any) -> Any:
        """The id or function, and the options, that `env_factory` bound."""
        return make_env.args, make_env.keywords

    def world(self, model: MDP) -> Any:
        """A model that the recipe built, less the last bits, which differ between platforms."""
        pair, probability, next_state, reward, terminated = model.outcomes
        places = [np.asarray(column, np.int64) for column in (pair, next_state, terminated)]
        parts = (np.frexp(np.asarray(x, float)) for x in (probability, reward, model.start))
        amounts = [np.ldexp(np.rint(digits * 2**38), power - 38) for digits, power in parts]
        return places, amounts, model.reward_sd

    def facts(self, value: Any, seen: Seen) -> Any:
        """The value as plain data."""
        if value is None or isinstance(value, (bool, int, float, str, bytes, range)):
            return value
        if isinstance(value, (np.ndarray, np.generic)):
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, (list, tuple)):
            return [self.facts(item, seen) for item in value]
        if isinstance(value, (dict, set, frozenset)):
            return self.unordered(value, seen)
        return self.reference(value, seen)

    def unordered(self, value: Any, seen: Seen) -> Any:
        """The facts of a dict or set, in an order that is the same in every process."""
        keys = sorted(value, key=lambda key: repr(self._ranker.facts(key, seen)))
        items = [(key, value[key]) for key in keys] if isinstance(value, dict) else keys
        return {"items": self.facts(items, seen)}

    @functools.cached_property
    def _ranker(self) -> "Fingerprinter":
        return _Ranker(RANKING_DEPTH)

    def reference(self, value: Any, seen: Seen) -> Any:
        """What stands for an object among the facts of another."""
        return {"object": seen.number_of(value)}

    def object_facts(self, value: Any, seen: Seen) -> Any:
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
        return self.facts(self.unabridged(value), seen) or self.text(value)

    def unabridged(self, value: Any) -> Any:
        """The contents of a library's object whose text leaves some out, or None for any other."""
        if isinstance(value, MappingProxyType):
            return dict(value)
        is_table = package_of(type(value).__module__) == "pandas" and hasattr(value, "to_csv")
        return value.to_csv() if is_table else None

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
        if is_environment(value) and hasattr(value, "reset") and hasattr(value, "__dict__"):
            # Its text would show none of its options.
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


class _Ranker(Fingerprinter):
    """Describes a key down to some depth of objects, in a way that no order of visits affects."""

    def __init__(self, depth: int) -> None:
        self._inner = _Ranker(depth - 1) if depth else None
        self._known: dict[int, tuple[str, Any]] = {}

    def unordered(self, value: Any, seen: Seen) -> Any:
        items = value.items() if isinstance(value, dict) else value
        return sorted(repr(self.facts(item, seen)) for item in items)

    def reference(self, value: Any, seen: Seen) -> Any:
        if id(value) not in self._known:
            facts = self._inner and self._inner.object_facts(value, seen)
            self._known[id(value)] = hashlib.sha256(repr(facts).encode()).hexdigest(), value
        return self._known[id(value)][0]


def _values_read(function: FunctionType, imports: dict[str, ModuleType]) -> dict[str, Any]:
    """Its globals, and the attributes that it may read of a module of the user's own."""
    values = _outer_values(function) | imports
    names = set(names_mentioned(function.__code__))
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


def _outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function may read."""
    names = names_mentioned(function.__code__)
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
