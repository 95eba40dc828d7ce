"""Sort Python's objects by how their contents can be saved."""

import datetime
import decimal
import enum
import fractions
import functools
import gc
import logging
import pathlib
import random
import re
import threading
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

import numpy as np

from tabgym.compiler.direct.calling import Direct
from tabgym.compiler.introspection.ownership import package_of
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.state.namespaces import per_class, slots_of
from tabgym.derivation.state.origins import is_written_in_python
from tabgym.mdp.simulator import Views
from tabgym.support.rng import GLOBAL_GENERATORS

VALUES = (
    *(int, float, complex, str, bytes, range, type(None), type(...), np.generic, np.dtype),
    *(enum.Enum, fractions.Fraction, decimal.Decimal, pathlib.PurePath, re.Pattern),
    *(datetime.date, datetime.timedelta),
)
# The generators behind `random.*` and `np.random.*`, and the module of each.
SHARED = dict(zip(map(id, GLOBAL_GENERATORS), (random, np.random), strict=True))
CONTAINERS = (list, dict, set, deque, bytearray)
LOCKS = (type(threading.Lock()), type(threading.RLock()))
DICT_VIEWS = {type(getattr({}, name)()): name for name in ("keys", "values", "items")}
CACHED = type(functools.cache(len))


def cache_of(function: Any) -> dict[Any, Any]:
    """The results that a cached function holds. Only the garbage collector is told of them."""
    parts, info = gc.get_referents(function), function.cache_info()
    if info.maxsize is None:
        return parts[1]  # type: ignore[no-any-return]
    # After its class, a bounded cache lists each key, its result and the class of their link.
    return {parts[at]: parts[at + 1] for at in range(1, 3 * info.currsize, 3)}


# Objects that never change, and the function that gives the parts of each.
WRAPPING: dict[type, Callable[[Any], Iterable[Any]]] = {
    property: attrgetter("fget", "fset"),
    functools.cached_property: lambda thing: [thing.func],
    functools.partial: attrgetter("func", "args", "keywords"),
    slice: attrgetter("start", "stop", "step"),
    weakref.ref: lambda thing: [thing()],
    CACHED: lambda thing: [thing.__wrapped__, *cache_of(thing).items()],
    **dict.fromkeys((staticmethod, classmethod), lambda thing: [thing.__wrapped__]),
    **dict.fromkeys((types.MappingProxyType, *DICT_VIEWS), gc.get_referents),
}
_INERT = (
    *(Opaque, Direct, Views, *LOCKS, logging.Logger, logging.LoggerAdapter, logging.Manager),
    *(np.ufunc, type(np.sum), types.CodeType, types.GenericAlias, types.UnionType),
    *(types.MemberDescriptorType, types.GetSetDescriptorType, types.MethodDescriptorType),
    types.WrapperDescriptorType,
)
_INERT_PACKAGES = {"typing", "dataclasses", "__future__", "_abc"}
# These keep caches and locks in their attributes, so their objects are compared by their pickles.
_SEALED_PACKAGES = {"pandas", "matplotlib", "threading", "queue", "socket", "tempfile"}
_PYTHON_BASES = (object, types.SimpleNamespace, tuple, OrderedDict, defaultdict, *CONTAINERS)
_NUMBER_ROWS = {"array.array", "pygame.rect.Rect", "pygame.rect.FRect"}
_NUMBER_ROWS |= {"pygame.math.Vector2", "pygame.math.Vector3", "pygame.color.Color"}
_GYMS = ("gymnasium", "gym")


@per_class
def is_value(cls: type) -> bool:
    """Whether instances never change, and are as good as any equal one."""
    return issubclass(cls, VALUES)


@per_class
def is_inert(cls: type) -> bool:
    """Whether instances hold nothing that an environment's dynamics could depend on."""
    return issubclass(cls, _INERT) or package_of(cls.__module__) in _INERT_PACKAGES


@per_class
def is_plain(cls: type) -> bool:
    """Whether all that an instance holds is in its attributes and items."""
    if package_of(cls.__module__) in _SEALED_PACKAGES:
        return False
    return all(base in _PYTHON_BASES or is_written_in_python(base) for base in cls.__mro__)


@per_class
def is_instance_with_a_dict(cls: type) -> bool:
    """Whether all that an instance of a plain class holds is in its `__dict__`."""
    is_python = all(map(is_written_in_python, cls.__mro__[:-1]))
    return is_python and bool(cls.__dictoffset__) and not slots_of(cls)


@per_class
def is_number_row(cls: type) -> bool:
    """Whether it is a native class, such as pygame's Rect, that holds just a row of numbers."""
    return f"{cls.__module__}.{cls.__name__}" in _NUMBER_ROWS


@per_class
def has_np_random(cls: type) -> bool:
    """Whether it is a space or an environment, of Gymnasium's or old Gym's, with a generator."""
    names = {base.__name__ for base in cls.__mro__ if package_of(base.__module__) in _GYMS}
    return bool(names & {"Space", "Env"}) and "Wrapper" not in names and hasattr(cls, "np_random")
