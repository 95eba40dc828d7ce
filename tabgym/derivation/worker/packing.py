"""Pickle an environment as it now is, with its code, for `unpacking` to rebuild in the worker.

An ordinary pickle names a class, and leaves the reader to import it. That would miss whatever has
been changed since the import, and would run the user's module again.
"""

import abc
import csv
import dataclasses
import functools
import io
import linecache
import marshal
import operator
import os
import pickle
import random
import sys
import threading
import time
import types
import weakref
from contextlib import suppress
from enum import Enum
from functools import cached_property
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from tabgym.compiler.introspection.ownership import package_of
from tabgym.derivation.state.freezing import offset_in_base
from tabgym.derivation.state.heap import Heap, globals_used
from tabgym.derivation.state.namespaces import Attributes, attributes_of
from tabgym.derivation.state.object_types import (
    CACHED,
    CONTAINERS,
    DICT_VIEWS,
    LOCKS,
    SHARED,
    VALUES,
    WRAPPING,
    cache_of,
    is_number_row,
    is_plain,
)
from tabgym.derivation.state.origins import Origin, Origins, home_of, is_importable
from tabgym.derivation.state.subject import Subject
from tabgym.derivation.state.untouchable import Sink, Untouchable, description_of
from tabgym.derivation.worker import unpacking

# The worker has its own functions under some of these modules' names.
_DIVERTED = (random, np.random, os, time, io)
_CODE = (types.FunctionType, types.BuiltinFunctionType, types.ModuleType, type, CACHED)
_CODE += (staticmethod, classmethod, property, cached_property)  # type: ignore[assignment]
# What only the making of a class, a type checker or the end of the real object needs.
_NOT_COPIED = {
    "__del__",
    "__init_subclass__",
    "__orig_bases__",
    "__parameters__",
    "__type_params__",
    "__slots__",
}
_CSV_WRITER = type(csv.writer(Sink()))
_MADE_BY_PYTHON = (types.MemberDescriptorType, types.GetSetDescriptorType)


@dataclasses.dataclass
class _Scope:
    """The globals of some functions, which become a module."""

    names: dict[str, Any]


class _OfLibraries(pickle.Pickler):
    """Refuses whatever has code of the user's in it."""

    def __init__(self, file: io.BytesIO, origins: Origins) -> None:
        super().__init__(file)
        self._origins = origins

    def reducer_override(self, thing: Any) -> Any:
        if self._origins.of(thing) is Origin.OWN:
            raise pickle.PicklingError
        return NotImplemented


class Parcel(cloudpickle.Pickler):  # type: ignore[misc]
    """An environment, packed.

    Attributes:
        data: Pickles, one after another, that share a memo.
        shared: The objects that the worker has only a copy or a stand-in of.
        sources: The lines of its code that are in no file, as in a notebook.
        places: Where each object is in the memo, by id.
    """

    def __init__(self, subject: Subject, heap: Heap) -> None:
        super().__init__(file := io.BytesIO(), protocol=4)
        self.shared: list[Any] = []
        self.sources: dict[str, list[str]] = {}
        self._origins, self._edits = heap.origins, subject.edits()
        self._subclasses = heap.subclasses
        self._scopes: dict[int, _Scope] = {}
        self._later: list[tuple[Any, dict[str, Any]]] = []
        # Code is whole before any data needs it, as a key of a dict needs its `__hash__`.
        own = (
            x for x in heap.objects if type(x) is types.FunctionType or issubclass(type(x), type)
        )
        self._add([x for x in own if self._origins.of(x) is Origin.OWN])
        amendments = [
            (x if isinstance(x, type) else x.__name__, *rest) for x, *rest in heap.amendments
        ]
        orders = [(x, list(x)) for x in heap.sets]
        self._add(
            (subject, {name: sys.modules[name] for name in subject.modules}, amendments, orders)
        )
        self._add(list(self.shared))
        self.data = file.getvalue()
        self.places = {key: place for key, (place, _) in self.memo.copy().items()}

    def reducer_override(self, thing: Any) -> Any:
        """How to rebuild anything but a number, text or a built-in container."""
        cls = type(thing)
        if cls is _Scope:
            own = {
                n: thing.names[n]
                for n in ("__package__", "__file__", "__path__")
                if n in thing.names
            }
            return unpacking.new_module, (str(thing.names.get("__name__")), own)
        if cls is types.CodeType:
            return marshal.loads, (marshal.dumps(thing),)
        if cls is np.ndarray:
            return _array(thing)
        if id(thing) in SHARED:
            return unpacking.global_generator, (SHARED[id(thing)].__name__,)
        if issubclass(cls, types.ModuleType):
            return self._module(thing)
        origin = self._origins.of(thing)
        if origin is Origin.BARRED or (issubclass(cls, type) and self._has_barred_base(thing)):
            return self._untouchable(thing)
        if cls is types.FunctionType:
            return self._function(thing, origin)
        if issubclass(cls, type):
            return self._class(thing) if origin is Origin.OWN else super().reducer_override(thing)
        if origin is Origin.OWN and self._has_barred_base(cls):
            return self._untouchable(thing)
        if (origin is not Origin.KNOWN or isinstance(thing, gym.Env)) and (
            found := self._instance(thing)
        ):
            return found
        return _special(thing) or self._foreign(thing)

    def _add(self, value: Any) -> None:
        self.dump(value)
        while self._later:
            later, self._later = self._later, []
            self.dump(later)
        self.dump(None)

    def _soon(self, owner: Any, values: Any) -> dict[str, Any]:
        """Return the values that an owner needs from the first, and set the others aside."""
        soon = {name: value for name, value in values.items() if _is_shallow(value)}
        if len(soon) < len(values):
            self._later.append((owner, {n: x for n, x in values.items() if n not in soon}))
        return soon

    def _scope(self, names: dict[str, Any]) -> _Scope:
        return self._scopes.setdefault(id(names), _Scope(names))

    def _module(self, module: Any) -> Any:
        origin = self._origins.of(module)
        if origin is not Origin.OWN:
            return unpacking.library, (module.__name__, origin)
        values = {name: x for name, x in vars(module).items() if not name.startswith("__")}
        return _filled(unpacking.same, (self._scope(vars(module)),), self._soon(module, values))

    def _function(self, function: Any, origin: Origin) -> Any:
        # A library's decorator gives its wrapper the name of the user's function.
        is_named = (
            is_importable(function)
            and self._origins.of_module(function.__module__) is not Origin.OWN
        )
        if origin is not Origin.OWN and is_named:
            return _diverted(function) or NotImplemented
        self.shared.append(function)
        code, names = function.__code__, function.__globals__
        entry: Any = linecache.cache.get(code.co_filename, ())
        if entry[1:2] == (None,):
            self.sources[code.co_filename] = entry[2]
        attributes = "__defaults__", "__kwdefaults__", "__qualname__", "__module__", "__name__"
        values = self._soon(function, dict(Attributes(function, attributes)))
        scope: Any = home_of(function)
        if origin is Origin.OWN:
            scope = self._scope(names)
            used = {name: names[name] for name in globals_used(function) if name in names}
            values["__globals__"] = self._soon(scope, used)
        return _filled(unpacking.new_function, (code, scope, function.__closure__), values)

    def _class(self, cls: Any) -> Any:
        self.shared.append(cls)
        space = {
            "__module__": cls.__module__,
            "__qualname__": cls.__qualname__,
            "__orig_bases__": (),
        }
        space |= {name: vars(cls)[name] for name in ("__slots__", "__doc__") if name in vars(cls)}
        values = {
            name: value
            for name, value in (*Attributes(cls).items(), *_members_of(cls))
            if name not in _NOT_COPIED and type(value) not in _MADE_BY_PYTHON
        }
        if cls in self._subclasses:
            values["__subclasses__"] = functools.partial(list, self._subclasses[cls])
        if isinstance(cls, abc.ABCMeta):
            values["_abc_impl"] = [x() for x in abc._get_dump(cls)[0] if x()]  # type: ignore[attr-defined]
        arguments = type(cls), cls.__name__, cls.__bases__, space
        return _filled(unpacking.new_class, arguments, self._soon(cls, values))

    def _instance(self, thing: Any) -> Any:
        """Its own way of being pickled is passed over, since that may leave something out."""
        cls: Any = type(thing)
        if isinstance(thing, Enum):
            if self._origins.of(cls) is not Origin.OWN:
                return None
            self.shared.append(thing)
            arguments = cls, thing._name_, thing._value_
            return _filled(unpacking.new_member, arguments, self._soon(thing, vars(thing)))
        if not is_plain(cls) or isinstance(thing, (*CONTAINERS, tuple, types.SimpleNamespace)):
            return None
        values = dict(attributes_of(thing)) | self._edits.get(id(thing), {})
        return _filled(unpacking.new_instance, (cls,), self._soon(thing, values))

    def _foreign(self, thing: Any) -> Any:
        cls = type(thing)
        if cls is types.CellType:
            contents = dict(Attributes(thing, ("cell_contents",)))
            return _filled(unpacking.new_cell, (), self._soon(thing, contents))
        if hasattr(cls, "__next__"):
            return self._untouchable(thing)
        if is_number_row(cls) and not hasattr(thing, "typecode"):
            return cls, (tuple(thing),)
        if package_of(cls.__module__) == "pandas":
            # It may be made of another library's native objects, which it uses harmlessly.
            with suppress(Exception):
                _OfLibraries(file := io.BytesIO(), self._origins).dump(thing)
                return pickle.loads, (file.getvalue(),)
        if cls in self.dispatch_table:
            return NotImplemented
        try:
            return thing.__reduce_ex__(4)
        except Exception:
            return self._untouchable(thing)

    def _has_barred_base(self, cls: type) -> bool:
        if (origin := self._origins.of(cls)) is not Origin.OWN:
            return origin is Origin.BARRED
        return any(map(self._has_barred_base, cls.__bases__))

    def _untouchable(self, thing: Any) -> Any:
        self.shared.append(thing)
        cls = thing if issubclass(type(thing), type) else type(thing)
        culprit = next(
            (x for x in (thing, *cls.__mro__) if self._origins.of(x) is Origin.BARRED), None
        )
        package = None if culprit is None else package_of(home_of(culprit))
        return Untouchable, description_of(thing, package)


def _filled(make: Any, arguments: tuple[Any, ...], values: dict[str, Any]) -> tuple[Any, ...]:
    return make, arguments, values, None, None, unpacking.fill


def _members_of(cls: Any) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in vars(cls).items() if name == "_value2member_map_"]


def _is_shallow(value: Any) -> bool:
    """Whether it is code, or data that a hash might be made of, and so should come first."""
    cls: Any = type(value)
    if cls is list or cls is tuple:
        return len(value) < 100 and all(type(x) is not list and _is_shallow(x) for x in value)
    is_key = type(cls.__hash__) is types.FunctionType
    return is_key or issubclass(cls, (*_CODE, *VALUES, np.ndarray, frozenset))


def _array(array: Any) -> Any:
    """A view stays one, and any other array owns its memory."""
    base = array.base
    if array.dtype.hasobject:
        return NotImplemented
    if type(base) is np.ndarray and base.flags.forc and not base.dtype.hasobject and array.size:
        return np.ndarray, (array.shape, array.dtype, base, offset_in_base(array), array.strides)
    order = "F" if array.flags.fnc else "C"
    return unpacking.new_array, (array.shape, array.dtype, array.tobytes(order), order)


def _diverted(function: Any) -> Any:
    name = getattr(function, "__name__", "")
    module = next((x for x in _DIVERTED if vars(x).get(name) is function), None)
    return module and (getattr, (module, name))


def _special(thing: Any) -> Any:
    """How to rebuild an object that pickles wrongly or not at all, or None for any other."""
    cls: Any = type(thing)
    if callable(thing) and (found := _diverted(thing)):
        return found
    if cls in (CACHED, cached_property, weakref.ref, types.MappingProxyType, *DICT_VIEWS):
        return _wrapper(thing, next(iter(WRAPPING[cls](thing))))
    if cls in weakref.ProxyTypes:
        return weakref.proxy, (thing.__repr__.__self__,)
    if cls is dataclasses.Field and not isinstance(thing.type, (type, str)):
        # Building such an annotation would use any barred class in it.
        return _filled(unpacking.new_instance, (cls,), dict(attributes_of(thing)) | {"type": None})
    if cls in LOCKS:
        return threading.RLock, ()
    if cls is _CSV_WRITER:
        return csv.writer, (Sink(),)
    is_output = isinstance(thing, io.IOBase) and not thing.closed and not thing.readable()
    return (
        (Sink, ())
        if is_output or cls is Sink or thing is sys.stdout or thing is sys.stderr
        else None
    )


def _wrapper(thing: Any, inner: Any) -> Any:
    cls = type(thing)
    if cls is CACHED:
        return _filled(
            unpacking.new_cache, (inner, thing.cache_parameters()["typed"]), dict(cache_of(thing))
        )
    if cls is cached_property:
        return _filled(cls, (inner,), {"attrname": thing.attrname})
    if cls in DICT_VIEWS:
        return operator.methodcaller(DICT_VIEWS[cls]), (inner,)
    return unpacking.new_proxy if cls is types.MappingProxyType else cls, (inner,)
