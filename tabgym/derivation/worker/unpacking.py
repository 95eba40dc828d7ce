"""Rebuild in the worker what `packing` has taken apart."""

import abc
import functools
import io
import pickle
import sys
from importlib import import_module
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from tabgym.compiler.introspection.ownership import package_of
from tabgym.derivation.chance.global_sources import on_the_calendar
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.state.namespaces import attributes_of
from tabgym.derivation.state.object_types import CACHED, VALUES, cache_of
from tabgym.derivation.state.origins import Origin, Origins, home_of, is_written_in_python
from tabgym.derivation.state.subject import Subject
from tabgym.derivation.state.untouchable import Untouchable, description_of


class Unpacked(NamedTuple):
    """The worker's copy of an environment.

    Attributes:
        modules: The copies of those that it imports while it runs.
        amendments: (library or its name, name, value) for what to set in the libraries here.
        orders: Some sets, each with the order that it has in the user's process.
        shared: The copies of `Parcel.shared`.
        places: Where each object is in the memo, by id.
    """

    subject: Subject
    modules: dict[str, ModuleType]
    amendments: list[tuple[Any, str, Any]]
    orders: list[tuple[Any, list[Any]]]
    shared: list[Any]
    places: dict[int, int]


def unpack(data: bytes) -> Unpacked:
    """Load the data of a `Parcel`."""
    reader = pickle.Unpickler(io.BytesIO(data))

    def load() -> Any:
        value = reader.load()
        while later := reader.load():
            for owner, values in later:
                fill(owner, values)
        return value

    load()
    found = *load(), load()
    places = {id(thing): place for place, thing in reader.memo.copy().items()}
    return Unpacked(*found, places)  # type: ignore[call-arg]


def fill(owner: Any, values: dict[str, Any]) -> None:
    """Give an object, a class, a function or a module these values, running none of its code."""
    cls = type(owner)
    for name, given in values.items():
        value = _as_in_code(given)
        if cls is CACHED:
            cache_of(owner)[name] = value
        elif cls is ModuleType:
            vars(owner)[name] = on_the_calendar(value)
        elif name == "__globals__":
            owner.__globals__.update({n: on_the_calendar(_as_in_code(x)) for n, x in value.items()})
        elif name == "_abc_impl":
            list(map(owner.register, value))
        elif issubclass(cls, type):
            type.__setattr__(owner, name, value)
        elif cls in (FunctionType, CellType):
            setattr(owner, name, value)
        else:
            attributes_of(owner)[name] = value


def _as_in_code(value: Any) -> Any:
    """Python keeps one object for each word in a program, so `is` finds such words equal."""
    return sys.intern(value) if type(value) is str and value.isidentifier() else value


def same(thing: Any) -> Any:
    """What it is given."""
    return thing


def new_module(name: str, values: dict[str, Any]) -> ModuleType:
    """A module with only its own facts."""
    vars(module := ModuleType(name)).update(values, __builtins__=__builtins__)
    return module


def new_function(code: CodeType, scope: ModuleType | str, cells: Any) -> FunctionType:
    """A function of a new module or of a library."""
    module = import_module(scope) if isinstance(scope, str) else scope
    return FunctionType(code, vars(module), closure=cells)


def new_class(metaclass: Any, name: str, *arguments: Any) -> Any:
    """A class, made without the help of its own metaclass, whose work is among its values."""
    maker: Any = abc.ABCMeta if issubclass(metaclass, abc.ABCMeta) else type
    return maker.__new__(metaclass, sys.intern(name), *arguments)


def new_instance(cls: type) -> Any:
    """An object with no attributes."""
    return object.__new__(cls)


def new_member(cls: type, name: str, value: Any) -> Any:
    """A member of an enumeration."""
    native: Any = next(base for base in cls.__mro__ if not is_written_in_python(base))
    member = object.__new__(cls) if native is object else native.__new__(cls, value)
    vars(member).update(_name_=name, _value_=value)
    return member


def new_array(shape: tuple[int, ...], dtype: Any, data: bytes, order: Any) -> Any:
    """An array that can be written to."""
    return np.ndarray(shape, dtype, data, order=order).copy(order)


def new_cell() -> CellType:
    """An empty cell of a closure."""
    return CellType()


def new_cache(function: Any, is_typed: bool) -> Any:
    """A function with an empty cache."""
    return functools.lru_cache(None, is_typed)(function)


def new_proxy(mapping: Any) -> Any:
    """A read-only view of a mapping."""
    return MappingProxyType(mapping)


def global_generator(module: str) -> Any:
    """What has taken the place of the generator behind `random` or `numpy.random`."""
    found = sys.modules[module]
    return found._inst if module == "random" else found.mtrand._rand


def library(name: str, origin: Origin) -> ModuleType:
    """A module that is not copied. One that only drawing needs should not cost its import."""
    if origin is Origin.LIBRARY or (origin is Origin.KNOWN and name in sys.modules):
        return import_module(name)
    module = _Unopened(name)
    module._is_barred = origin is Origin.BARRED
    return module


class _Unopened(ModuleType, Opaque):
    """Imports a module when it is first used, and gives only what is not barred."""

    _is_barred = False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        module = __import__(self.__name__, fromlist=[name])
        found = getattr(module, name)
        vars(self)[name] = found = self._allowed(found) if self._is_barred else found
        return found

    def _allowed(self, found: Any) -> Any:
        origin, package = Origins(()).of(found), package_of(self.__name__)
        if isinstance(found, ModuleType):
            return library(found.__name__, origin)
        is_known_part = origin is Origin.KNOWN and package_of(home_of(found)) == package
        if is_known_part or isinstance(found, VALUES):
            return found
        return Untouchable(*description_of(found, package))
