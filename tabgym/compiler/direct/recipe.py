"""Turn what a translation read from Python into a table that machine code can follow again.

`following.py` says what the rows of each section hold.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from tabgym.compiler import inputs, machine_code
from tabgym.compiler.binding import FLAGS
from tabgym.compiler.call import SCRATCH_WORDS
from tabgym.compiler.codegen.code import MOST_NOTES, Code, c_address
from tabgym.compiler.codegen.values import Primitive, Static, Value
from tabgym.compiler.direct import following, layout
from tabgym.compiler.direct.following import (
    ARRAYS,
    AS_FLOAT,
    ASSIGNED,
    ENTRIES,
    FIXED,
    GENERATORS,
    NUMBERS,
    PAIRS,
    PARTS,
)
from tabgym.compiler.direct.layout import Places
from tabgym.compiler.executable import Executable
from tabgym.compiler.inputs import KINDS, Input, Inputs
from tabgym.compiler.introspection.ownership import is_in_tabgym
from tabgym.compiler.introspection.tracing import is_traced
from tabgym.compiler.translation.translator import translate
from tabgym.errors import CompilerFault, NotCompilableError
from tabgym.support.aliases import Array

_FAST_CALL = 0x80


class _Definition(ctypes.Structure):
    """CPython's PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Holder(np.ndarray[Any, Any]):
    """A recipe's first words, and all the objects that its addresses point to."""

    kept: list[Any]


def _write_follow(code: Code) -> Value:
    """As a part of the library, it may call primitives."""
    return code.call(Static(following.follow), [])


@cache
def _shared() -> tuple[_Definition, Places, Array]:
    """What all direct calls share. They hold the GIL, so one working memory serves them all."""
    translation = translate((Primitive(_write_follow),), checked=False)
    follow = machine_code.load(translation.source, translation.symbols)
    definition = _Definition(b"direct", c_address(follow), _FAST_CALL, None)
    # A function that is still alive at exit points to it.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    return definition, Places(), np.empty(SCRATCH_WORDS + 2 * MOST_NOTES)


def built_in_function(executable: Executable, values: list[Any]) -> Callable[..., Any]:
    """A built-in function that runs the code on arguments like these, and else declines."""
    try:
        definition, places, scratch = _shared()
    except Exception as error:
        raise CompilerFault.of(error) from error
    recipe = _Recipe(executable.translation.inputs, values, places)
    start = scratch.ctypes.data
    holder = recipe.finished(c_address(executable.load()), start, start + 8 * SCRATCH_WORDS)
    holder.kept.append(scratch)  # Threads that begin together may each have made one.
    make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    function: Callable[..., Any] = make(("PyCFunction_NewEx", ctypes.pythonapi))(
        ctypes.addressof(definition), holder, None
    )
    if not executable.translation.has_users_code:
        return function
    return lambda *arguments: None if is_traced() else function(*arguments)


class _Section:
    """Rows of words, in memory that never moves."""

    def __init__(self, room: int) -> None:
        self.words, self._length = np.empty(1 + room, np.int64), 1
        self.start = self.words.ctypes.data
        self.words[0] = self.end

    @property
    def end(self) -> int:
        return self.start + 8 * self._length

    def add(self, *row: int) -> int:
        """Add a row, and return its address."""
        address, self._length = self.end, self._length + len(row)
        self.words[self._length - len(row) : self._length] = row
        self.words[0] = self.end
        return address


class _Recipe:
    """Gives each source a cell, and rows that check and load what is in it."""

    def __init__(self, read: Inputs, values: list[Any], places: Places) -> None:
        self._inputs, self._values, self._places = read, values, places
        self._count = len(values[0]) - 1
        self._head = np.zeros(following.ARGUMENTS // 8 + self._count, np.int64).view(_Holder)
        self._block = np.zeros(read.n_words, np.int64)
        room = 70 * len(values) + 2 * sum(len(vars(values[part])) for part in read.same_as)
        self._sections = {name: _Section(room) for name in range(ENTRIES, following.ARGUMENTS, 8)}
        self._constants = _Section(room)
        self._kept: list[Any] = [self._block, self._sections, self._constants]
        self._fixed: set[int] = set()
        self._entries: dict[tuple[int, str], int] = {}
        # For each Compilable, its row and each of its attributes' cells.
        self._parts: dict[int, tuple[int, dict[str, int]]] = {}
        self._cells: dict[int, int] = {}
        for source, found in read.sources.items():
            self._take(source, found)

    def finished(self, program: int, scratch: int, scratch_end: int) -> _Holder:
        """The recipe's first words, which lead to the rest."""
        first = [program, self._block.ctypes.data, scratch, scratch_end, self._count, 0, 0]
        first += [section.start for section in self._sections.values()]
        self._head[: len(first)], self._head.kept = first, self._kept
        return self._head

    def _take(self, source: int, found: Input) -> None:
        value, cell = self._values[source], self._cell_of(found)
        if source in self._inputs.same_as:
            self._part(source, cell or self._constant(value))
        elif source in self._inputs.words:
            place = self._block.ctypes.data + 8 * self._inputs.words[source]
            self._load(source, cell or self._constant(value), place)
        elif cell:
            self._fix(cell, id(held := self._held(source, found)), held)
        if type(value) is FunctionType:
            self._watch(id(value) + self._places.code, value.__code__, value)

    def _cell_of(self, found: Input) -> int | None:
        """Where the source will be found, or None if that follows from what is fixed."""
        owner, name = self._values[found.owner], found.key
        if found.owner == 0:
            return self._head.ctypes.data + following.ARGUMENTS + 8 * (name - 1) if name else None
        if found.fetch is inputs.attribute_of and self._is_own(found):
            return self._parts[found.owner][1][name]
        if found.fetch is inputs.global_of:
            return self._global(owner, name)
        if found.fetch is inputs.default_of:
            return self._default(owner, name)
        if found.fetch is inputs.free_variable_of:
            self._kept.append(cell := owner.__closure__[owner.__code__.co_freevars.index(name)])
            return id(cell) + layout.VALUE
        if found.fetch is inputs.named_in:
            if not isinstance(owner, type):
                return self._entry(vars(owner), name)
            self._member(owner, name)
        return None

    def _member(self, owner: type, name: str) -> None:
        member = inputs.member_of((*type(owner).__mro__, *owner.__mro__), name)
        is_plain = type(member) in (FunctionType, staticmethod) or not hasattr(member, "__get__")
        if member is inputs.MISSING or not is_plain:
            raise NotCompilableError(f"{owner.__name__}.{name} is worked out at each use")
        for cls in (owner, type(owner)):
            self._watch(self._places.version_of(cls), cls)

    def _global(self, function: Any, name: str) -> int | None:
        if name in function.__globals__:
            return self._entry(function.__globals__, name)
        if is_in_tabgym(function.__code__.co_filename):  # There, `max` is always Python's own.
            return None
        self._fix(self._entry(function.__globals__, name), 0)
        return self._entry(function.__builtins__, name)

    def _default(self, function: Any, name: str) -> int | None:
        by_name = function.__kwdefaults__
        self._watch(id(function) + self._places.defaults, function.__defaults__)
        self._watch(id(function) + self._places.keyword_defaults, by_name)
        return self._entry(by_name, name) if name in (by_name or ()) else None

    def _is_own(self, found: Input) -> bool:
        """Whether an attribute is the object's own, and not its class's."""
        owner = self._values[found.owner]
        member = inputs.member_of(type(owner).__mro__, found.key)
        return found.key in vars(owner) and not inputs.is_data_descriptor(member)

    def _held(self, source: int, found: Input) -> Any:
        """The very object in a source's cell. A fetch may have wrapped it."""
        is_attribute = found.fetch is inputs.attribute_of
        return vars(self._values[found.owner])[found.key] if is_attribute else self._values[source]

    def _part(self, source: int, cell: int) -> None:
        part, first = self._values[source], self._inputs.same_as[source]
        for other in self._parts:
            if type(self._values[other]) is type(part):
                self._sections[PAIRS].add(cell, self._cells[other], other == first)
        if first != source:
            return
        self._cells[source], names = cell, list(vars(part))
        self._kept += names
        self._watch(self._places.version_of(type(part)), type(part))
        parts = self._sections[PARTS]
        row = parts.add(cell, id(type(part)), 0, parts.end + 32 + 16 * len(names))
        self._parts[source] = row, {name: parts.add(id(name), 0) + 8 for name in names}

    def _load(self, source: int, cell: int, place: int) -> None:
        value, found = self._values[source], self._inputs.sources[source]
        if type(value) is np.ndarray:
            widths = [-1 if x is None else x for x in inputs.built_in_widths(value.shape)]
            kind = layout.word_at(id(value.dtype) + layout.KIND)
            form = kind, value.flags.num & layout.USED_FLAGS, value.ndim
            self._sections[ARRAYS].add(cell, place, *form, self._constants.add(*widths))
        elif type(value) is np.random.Generator:
            if type(value.bit_generator) is not np.random.PCG64:
                raise NotCompilableError("only draws from PCG64 can be undone")
            self._sections[GENERATORS].add(cell, place, self._places.bits, 0, 0, 0)
        else:
            holds_floats = float in found.accepted
            # An argument that is a float may be given as an integer.
            accepted = found.accepted + [int] * (holds_floats and found.owner == 0)
            kinds = sum(1 << flags for cls, flags in FLAGS.items() if KINDS[cls] in accepted)
            row = self._sections[NUMBERS].add(cell, place, kinds | AS_FLOAT * holds_floats, 0, 0)
            if source in self._inputs.assigned:
                self._kept.append(name := sys.intern(found.key))
                self._sections[ASSIGNED].add(row, self._parts[found.owner][0] + 16, id(name))

    def _entry(self, names: dict[str, Any], name: str) -> int:
        if (id(names), name) not in self._entries:
            self._kept += names, name
            self._entries[id(names), name] = (
                self._sections[ENTRIES].add(id(names), id(name), 0) + 16
            )
        return self._entries[id(names), name]

    def _constant(self, value: Any) -> int:
        self._kept.append(value)
        return self._constants.add(id(value))

    def _fix(self, address: int, word: int, *kept: Any) -> None:
        """Have each call see this word at this address. What they point to must be kept alive."""
        self._kept += kept
        if address not in self._fixed:
            self._fixed.add(address)
            self._sections[FIXED].add(address, word)

    def _watch(self, address: int, *kept: Any) -> None:
        """Have each call see that the word at an address is still what it is now."""
        self._fix(address, layout.word_at(address), *kept)
