"""Find everything that an environment can reach, and notice what changes."""

import functools
import sys
import types
import weakref
from collections import deque
from collections.abc import Iterable, MutableMapping
from enum import EnumType
from typing import Any

import numpy as np

from tabgym.compiler.introspection.bytecode import (
    has_instruction,
    names_mentioned,
    names_used,
    steps_of,
)
from tabgym.compiler.introspection.ownership import is_users, package_of
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.state.contents import contents_of, has_contents, pickled, refill
from tabgym.derivation.state.namespaces import (
    MISSING,
    Attributes,
    Field,
    Names,
    Slot,
    attributes_of,
    put,
    quickest,
)
from tabgym.derivation.state.object_types import (
    CONTAINERS,
    SHARED,
    VALUES,
    WRAPPING,
    has_np_random,
    is_inert,
    is_number_row,
    is_plain,
    is_value,
)
from tabgym.derivation.state.origins import Origin, Origins, home_of
from tabgym.derivation.state.subject import Subject, with_originals
from tabgym.derivation.state.untouchable import Untouchable
from tabgym.errors import NoModelError
from tabgym.support.rng import GENERATORS

MAX_OBJECTS = 3_000_000
# Gymnasium fills these in on first use.
PLUMBING = {"_np_random", "_np_random_seed", "_cached_spec"}
_METHODS = (types.MethodType, types.BuiltinFunctionType)
_SIMPLE = {int, str, bool, bytes, type(None)}
_DATA = (*VALUES, *CONTAINERS, tuple, np.ndarray)
_CODE = (types.FunctionType, types.ModuleType, type, staticmethod, classmethod, property)


class Heap:
    """The objects that an environment reaches through attributes, globals, closures and classes.

    Finding them runs none of its code and changes nothing, so it is done in the user's process too.

    Args:
        subject: The environment.
        changing: The fields whose values are left out, as they belong to the state.

    Attributes:
        objects: What was found, in an order that is the same for equal environments.
        numbers: The position in `objects` of each id.
        slots: Where the changing fields are.
        picture: Equal for two heaps only if their data and code are.
        spaces: Each namespace, with the kind of its fields.
        containers: The collections and arrays.
        foreign: The objects whose contents show only in their pickles, with those pickles.
        generators: The slots that hold a random generator or one of its methods.
        seeded: The spaces and environments, each of which has an `np_random`.
        sets: The sets and frozen sets whose order may differ in another process.
        own_code: That of the environment's own functions.
        subclasses: Those of its own classes, if its code asks for any.
        amendments: (library, name, value) for what a fresh import of a library may not have.
    """

    def __init__(self, subject: Subject, changing: Iterable[Field] = ()) -> None:
        self.changing: dict[Any, list[str]] = {}
        for field in sorted(changing, key=str):
            self.changing.setdefault(field.kind, []).append(field.name)
        self.origins = Origins(with_originals(subject.layers), subject.trust)
        self.objects: list[Any] = []
        self.numbers: dict[int, int] = {}
        self.slots: list[Slot] = []
        self.picture: list[Any] = []
        self.spaces: list[tuple[MutableMapping[str, Any], Any]] = []
        self.containers: list[Any] = []
        self.foreign: list[tuple[Any, bytes | None]] = []
        self.generators: list[Slot] = []
        self.seeded: list[Any] = []
        self.sets: list[Any] = []
        self.own_code: list[types.CodeType] = []
        self.subclasses: dict[type, list[type]] = {}
        self.amendments: list[tuple[Any, str, Any]] = []
        self.holders: dict[int, list[Any]] = {}
        self._edits = subject.edits()
        self._globals: dict[int, Names] = {}
        self._libraries: list[tuple[Any, set[str]]] = []
        roots = *subject.layers, subject.options, *map(sys.modules.get, subject.modules)
        self._queue: deque[tuple[Any, Any]] = deque((root, None) for root in roots)
        while self._queue:
            self._visit(*self._queue.popleft())
            if not self._queue:
                self._add_what_is_named()
        self.slots.sort(key=lambda slot: str(slot.field))

    def remember(self) -> None:
        """Take the present contents as those that `changed` and `rewind` refer to."""
        self._saved_spaces = [dict(space) for space, _ in self.spaces]
        self._saved_contents = list(map(contents_of, self.containers))

    def rewind(self) -> None:
        """Put back the contents of every object, so that a search can start again."""
        for (space, _), saved in zip(self.spaces, self._saved_spaces, strict=True):
            for name in _differing(space, saved):
                put(space, name, saved.get(name, MISSING))
        for thing, contents in zip(self.containers, self._saved_contents, strict=True):
            if not has_contents(thing, contents):
                refill(thing, contents)

    def changed(self) -> set[Field]:
        """The fields, other than the changing ones, under which something is now different."""
        fields = {
            Field(kind, name)
            for (space, kind), saved in zip(self.spaces, self._saved_spaces, strict=True)
            for name in _differing(space, saved)
            if name not in PLUMBING and name not in self.changing.get(kind, ())
        }
        for thing, contents in zip(self.containers, self._saved_contents, strict=True):
            if not has_contents(thing, contents):
                fields |= self.fields_holding(thing)
        for thing, before in self.foreign:
            if pickled(thing) != before:
                fields |= self.fields_holding(thing)
        return fields

    def constants(self) -> dict[Any, Any]:
        """The texts, large numbers and tuples that have names, or are in a small table that has.

        A state that equals one is given that very object, as its code may ask for it with `is`.
        """
        found = [value for space, _ in self.spaces for value in space.values()]
        for table in [x for x in found if type(x) in (list, tuple, dict) and len(x) <= 100]:
            found += table.values() if type(table) is dict else table
        return {value: value for value in found if is_constant(value)}

    def fields_holding(self, thing: Any) -> set[Field]:
        """The nearest fields through which an object is reached."""
        fields, waiting, seen = set(), [thing], set()
        while waiting:
            for holder in self.holders.get(id(waiting.pop()), ()):
                if type(holder) is Slot:
                    fields.add(holder.field)
                elif id(holder) not in seen:
                    seen.add(id(holder))
                    waiting.append(holder)
        return fields

    def _visit(self, thing: Any, holder: Any) -> None:
        cls = type(thing)
        if cls in _SIMPLE or (is_value(cls) and self.origins.of(cls) is not Origin.OWN):
            self.picture += cls, thing if thing == thing else "nan"
            return
        key = id(thing)
        if holder is not None:
            self.holders.setdefault(key, []).append(holder)
        # Equal tuples may or may not be one object, which must not show in the picture.
        if cls is tuple or cls is frozenset:
            self._open_items(thing)
            return
        if type(holder) is Slot:
            source = thing.__self__ if cls in _METHODS else thing
            if issubclass(type(source), GENERATORS) and id(source) not in SHARED:
                self.generators.append(holder)
        if key in self.numbers:
            self.picture += "again", self.numbers[key]
            return
        if len(self.objects) > MAX_OBJECTS:
            raise NoModelError(f"the environment refers to more than {MAX_OBJECTS:,} objects")
        self.numbers[key] = len(self.objects)
        self.objects.append(thing)
        if cls is list or cls is dict:
            self._open_items(thing)
            self.containers.append(thing)
        elif not self._open_code(thing):
            self._open_data(thing)

    def _add_what_is_named(self) -> None:
        """Follow the names in its code into libraries, where the user may have put other things."""
        names = set().union(*map(names_mentioned, self.own_code))
        if "__subclasses__" in names:
            self._add_subclasses()
        for module, seen in self._libraries:
            new = sorted(names.intersection(scope := vars(module)) - seen)
            seen.update(new)
            for name in new:
                if type(value := scope[name]) is types.ModuleType:
                    self._queue.append((value, None))
                elif _stands_in(value, name):
                    self._amend(module, name)
            if self.origins.of(module) is Origin.LIBRARY:
                self._open_library(module, new)

    def _add_subclasses(self) -> None:
        for cls in (x for x in self.objects if issubclass(type(x), type)):
            if cls not in self.subclasses and self.origins.of(cls) is Origin.OWN:
                self.subclasses[cls] = type.__subclasses__(cls)
                self._queue.extend((each, None) for each in self.subclasses[cls])

    def _open_items(self, thing: Any) -> None:
        self.picture += type(thing), len(thing)
        items = [*thing, *thing.values()] if isinstance(thing, dict) else thing
        if isinstance(thing, (set, frozenset)) and not {int}.issuperset(map(type, thing)):
            self.sets.append(thing)
        for item in items:
            if type(item) in _SIMPLE:
                self.picture += type(item), item
            else:
                self.picture.append(...)
                self._queue.append((item, thing))

    def _open_data(self, thing: Any) -> None:
        cls: Any = type(thing)
        self.picture.append(cls)
        if cls is Untouchable:
            thing._where = min(map(str, self.fields_holding(thing)), default="")
        elif issubclass(cls, (Opaque, *GENERATORS)) or self.origins.of(thing) is Origin.BARRED:
            pass
        elif is_inert(cls):
            self.picture.append(thing if callable(thing) else None)
        elif cls is np.ndarray or cls is np.memmap:
            self.containers.append(thing)
            self.picture += thing.dtype, thing.shape
            if thing.dtype.hasobject:
                self._queue.extend((item, thing) for item in thing.ravel().tolist())
            else:
                self.picture.append(hash(thing.tobytes()))
        elif is_number_row(cls):
            self.containers.append(thing)
            self.picture.append(list(thing))
        elif is_plain(cls) or is_value(cls):
            self.picture.append(thing if is_value(cls) else None)
            self._open_plain(thing)
        else:
            self.foreign.append((thing, contents := pickled(thing)))
            self.picture.append(contents)

    def _open_plain(self, thing: Any) -> None:
        cls: Any = type(thing)
        if isinstance(thing, (*CONTAINERS, tuple)):
            self._open_items(thing)
        if isinstance(thing, CONTAINERS):
            self.containers.append(thing)
            extra = [getattr(cls, name, None) for name in ("default_factory", "maxlen")]
            self._queue.extend((each.__get__(thing), thing) for each in extra if each)
        if cls not in CONTAINERS:
            self._open_space(attributes_of(thing), cls, self._edits.get(id(thing), ()))
            self._queue.append((cls, None))
        if has_np_random(cls):
            self.seeded.append(thing)

    def _open_code(self, thing: Any) -> bool:
        """Follow a class, a function, a module or a wrapper. Return False for anything else."""
        cls = type(thing)
        if issubclass(cls, type):
            self.picture.append(thing)
            if (origin := self.origins.of(thing)) is Origin.OWN:
                self._open_space(Attributes(thing), f"an attribute of class {thing.__qualname__}")
            elif origin is not Origin.BARRED:
                self._note_patches(thing)
                if origin is Origin.LIBRARY:
                    self._open_library(thing, list(vars(thing)))
            self._queue.extend((base, None) for base in (*thing.__bases__, cls))
        elif cls is types.FunctionType:
            self._open_function(thing)
        elif issubclass(cls, types.ModuleType) and not is_inert(cls):
            self._open_module(thing)
        elif cls in _METHODS:
            self.picture += (
                cls,
                getattr(thing, "__name__", None),
                getattr(thing, "__module__", None),
            )
            parts = thing.__self__, getattr(thing, "__func__", None)
            self._queue.extend((part, thing) for part in parts)
        elif cls in WRAPPING:
            self.picture.append(cls)
            self._queue.extend((part, thing) for part in WRAPPING[cls](thing))
        elif cls in weakref.ProxyTypes:
            self._queue.append((thing.__repr__.__self__, thing))
        else:
            return False
        return True

    def _open_module(self, module: Any) -> None:
        self.picture.append(module.__name__)
        scope, origin = vars(module), self.origins.of(module)
        if origin is Origin.OWN:
            self._open_globals(scope, [name for name in scope if not name.startswith("__")])
        elif origin is not Origin.BARRED:
            self._note_patches(module)
            self._libraries.append((module, set()))
        if origin is Origin.LIBRARY:
            public = [n for n, x in scope.items() if n[0] != "_" and issubclass(type(x), _DATA)]
            self._open_library(module, public)

    def _open_library(self, library: Any, names: Iterable[str]) -> None:
        """Take in the data under these names, and follow the code to the settings that it reads."""
        space, is_enum = vars(library), isinstance(library, EnumType)
        for name in filter(space.__contains__, names):
            cls = type(value := space[name])
            if issubclass(cls, _CODE):
                if self.origins.of(value) is not Origin.BARRED:
                    self._queue.append((value, None))
            elif name.startswith("_") or isinstance(library, type):
                is_managed = is_enum or name.startswith("__") or hasattr(type(library), name)
                if not is_managed and _is_setting(value):
                    self._amend(library, name)
            elif issubclass(cls, _DATA):
                self._amend(library, name)

    def _note_patches(self, library: Any) -> None:
        """Take in any function of the user's that was put in a library."""
        for name in [name for name, value in vars(library).items() if _is_patch(value)]:
            self._amend(library, name)

    def _amend(self, library: Any, name: str) -> None:
        space = vars(library)
        self.amendments.append((library, name, space[name]))
        if isinstance(library, type):
            self._queue.append((space[name], None))
        else:
            self._open_globals(space, [name])

    def _open_function(self, function: types.FunctionType) -> None:
        code, origin = function.__code__, self.origins.of(function)
        self.picture.append(code)
        if origin is Origin.OWN:
            self.own_code.append(code)
            own = Attributes(function, ("__defaults__", "__kwdefaults__"))
            self._open_space(own, f"of the function {code.co_qualname}")
            self._open_globals(function.__globals__, globals_used(function))
        elif origin is Origin.LIBRARY:
            module = sys.modules[function.__globals__["__name__"]]
            self._note_patches(module)
            self._open_library(module, globals_used(function))
        if origin is not Origin.OWN and "<locals>" not in code.co_qualname:
            return
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if id(cell) not in self.numbers:
                self.numbers[id(cell)] = len(self.objects)
                self.objects.append(cell)
                kind = f"the variable {name} in the closure of {code.co_qualname}"
                self._open_space(Attributes(cell, ("cell_contents",)), kind)

    def _open_globals(self, scope: dict[str, Any], names: Iterable[str]) -> None:
        kind = f"a global of {scope.get('__name__')}"
        if id(scope) not in self._globals:
            self._globals[id(scope)] = Names(scope)
            self._open_space(self._globals[id(scope)], kind)
        space = self._globals[id(scope)]
        for name in names:
            if name not in space.names:
                space.names[name] = None
                if name in scope:
                    self._open_slot(space, kind, name)

    def _open_space(self, space: Any, kind: Any, edited: Iterable[str] = ()) -> None:
        self.spaces.append((space, kind))
        changing = self.changing.get(kind, ())
        self.slots += [Slot(quickest(space), name, Field(kind, name)) for name in changing]
        for name in sorted(space, key=str):
            if name not in edited:
                self._open_slot(space, kind, name)

    def _open_slot(self, space: MutableMapping[str, Any], kind: Any, name: str) -> None:
        if name not in PLUMBING and name not in self.changing.get(kind, ()):
            self.picture.append(name)
            self._queue.append((space[name], Slot(space, name, Field(kind, name))))


def is_constant(value: Any) -> bool:
    """Whether it is text, an integer or a tuple of plain values."""
    if issubclass(type(value), tuple):
        return all(issubclass(type(x), VALUES) or is_constant(x) for x in value)
    return type(value) in (str, int)


def _is_setting(thing: Any, depth: int = 3) -> bool:
    """Whether it is made of numbers and text alone, unlike the machinery that a library hides."""
    if (cls := type(thing)) in (dict, list, tuple, set):
        parts = [*thing, *thing.values()] if cls is dict else thing
        return depth > 0 and all(_is_setting(part, depth - 1) for part in parts)
    return cls in _SIMPLE or cls is float or cls is np.ndarray


def _is_patch(thing: Any) -> bool:
    """Whether it is a function that the user wrote. Libraries make some of their own from text."""
    if type(thing) is not types.FunctionType or not is_users(thing):
        return False
    return thing.__module__ == "__main__" or not thing.__code__.co_filename.startswith("<")


def _stands_in(thing: Any, name: str) -> bool:
    """Whether what a library has under a name looks put there: a mock, or another function."""
    cls = type(thing)
    if cls is types.FunctionType:
        # The worker puts its own in some places.
        return bool(thing.__name__ != name) and package_of(home_of(thing)) != "tabgym"
    is_made = cls is functools.partial or cls.__module__ == "unittest.mock" or is_users(cls)
    return is_made and callable(thing)


def globals_used(function: types.FunctionType) -> list[str]:
    """The globals that a function may read or write."""
    names = _names_in(function.__code__)
    if {"globals", "eval", "exec"}.isdisjoint(names):
        return names
    return [name for name in function.__globals__ if not name.startswith("_")] + names


@functools.lru_cache(maxsize=10_000)
def _names_in(code: types.CodeType) -> list[str]:
    return names_used(code, "LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME")


def names_tested_unseen(heap: Heap) -> set[str]:
    """The names in functions that ask for a class in a way that no stand-in would notice."""
    return {
        name for code in heap.own_code if _asks_for_a_class(code) for name in names_mentioned(code)
    }


def reads_dicts(heap: Heap) -> bool:
    """Whether any function may take an object's attributes all at once."""
    return any(not {"vars", "__dict__"}.isdisjoint(names_mentioned(x)) for x in heap.own_code)


@functools.lru_cache(maxsize=10_000)
def _asks_for_a_class(code: types.CodeType) -> bool:
    if has_instruction(code, "MATCH_SEQUENCE", "MATCH_MAPPING"):
        return True
    steps = steps_of(code) if "type" in code.co_names else []
    # `type(self)` asks nothing about a field.
    return any(
        step[:2] == ("load_global", "type")
        and not (given.argument in code.co_varnames[:1] and after.kind == "constant")
        for step, given, after in zip(steps, steps[1:], steps[2:], strict=False)
    )


def _differing(space: MutableMapping[str, Any], saved: dict[str, Any]) -> list[str]:
    return [n for n in {*space, *saved} if space.get(n, MISSING) is not saved.get(n, MISSING)]
