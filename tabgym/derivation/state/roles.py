"""What each field of an environment is taken for. A field begins as bookkeeping and moves up."""

import copy
import inspect
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cached_property, partial
from types import FrameType, MemberDescriptorType
from typing import Any

import numpy as np

from tabgym.compiler.introspection.ownership import is_users, package_of
from tabgym.derivation.chance.global_sources import is_symbolic
from tabgym.derivation.state.namespaces import MISSING, Field, Guard, Hook, slots_of
from tabgym.derivation.state.object_types import VALUES
from tabgym.derivation.state.origins import is_immutable
from tabgym.derivation.state.passive_code import PassiveCode, only_updates
from tabgym.derivation.state.stand_ins import Clock, Time, Unread
from tabgym.errors import NoModelError

# A total or a history. Other values, such as None, can be tested with `is`, which nothing notices.
_TOTALS = {int, float, list, tuple, set, deque, np.ndarray, Unread, Clock}
_TOTALS |= {dict, defaultdict, Counter, OrderedDict}


class Role(Enum):
    """What a field is taken for."""

    UNREAD = "It holds an `Unread`, and is only added to."
    ABSENT = "It is deleted before each step, as it is always written before it is read."
    SEALED = "It reads as an `Unread` whatever was written, and only to code that decides nothing."
    DECLARED = "The user says that it affects nothing. It keeps its real value."
    CLOCK = "It holds a `Clock`."
    STATE = "It is part of the state."


UNREAD, ABSENT, SEALED, DECLARED, CLOCK, STATE = Role


class Restart(BaseException):
    """Something has been learned that makes the search so far invalid."""


class Roles:
    """The roles of the fields, and their stand-ins.

    Args:
        records: The names of the fields that are DECLARED.
        suspect: The names of fields that an `Unread` alone would not be enough for.
        reads_dicts: Whether the code may read an object's attributes through its `__dict__`.
        hides: If false, every other field is state from the start.

    Attributes:
        of: The role of each field.
        unread: The stand-in of each field.
        noticed: The fields whose stand-ins have been looked at.
        starts, slopes: Each clock's value after `reset`, and what a step adds to it.
        examples: A value that each field has held.
        blank: The fields that were first seen to be None or missing.
        sharing: The UNREAD fields that hold an object which has another name too.
        is_settled: Whether the search is over, so that real values say nothing more about roles.
    """

    def __init__(
        self, records: tuple[str, ...], suspect: set[str], reads_dicts: bool, hides: bool = True
    ) -> None:
        self._suspect, self._reads_dicts = suspect, reads_dicts
        self._hooked: set[Any] = set()
        self._declared, self._hides, self.is_settled = records, hides, False
        self.of: dict[Field, Role] = {}
        self.noticed: list[Field] = []
        self.time, self.passive_code = Time(self.is_passive), PassiveCode()
        self.starts: dict[Field, int] = {}
        self.slopes: dict[Field, int] = {}
        self.unread: dict[Field, Unread] = {}
        self.examples: dict[Field, Any] = {}
        self._counts: set[Field] = set()
        self.blank: set[Field] = set()
        self._records: set[Field] = set()
        self.sharing: set[Field] = set()
        self._beginnings: dict[Field, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """All that it takes to freeze and thaw a real environment."""
        kept = {name: vars(self)[name] for name in ("of", "starts", "slopes", "examples")}
        return kept | {"is_settled": True}

    def learned(self) -> int:
        """A number that grows whenever a run teaches something without ending the search."""
        facts: list[Any] = [self.of, self.starts, self.slopes, self._counts, self._beginnings]
        return sum(map(len, facts))

    def give_first_role(self, field: Field, value: Any) -> Role:
        """Take a new field for the least that its value allows, and return that role."""
        if self.is_settled:
            raise NoModelError(f"{field} was never seen in the search")
        self.unread[field] = Unread(field, self.noticed, self._may_look)
        self.of[field] = UNREAD
        is_real = type(value) in _TOTALS - {Unread, Clock}
        self.examples[field] = copy.copy(value) if is_real else 0
        if field.is_named(self._declared) or _is_a_librarys_cache(field):
            self.of[field] = DECLARED
            self.examples[field] = None if value is MISSING else copy.deepcopy(value)
        # A function takes no stand-in for its defaults.
        elif not self._hides or field.name in ("__defaults__", "__kwdefaults__"):
            self.of[field] = STATE
        else:
            if value is MISSING or value is None:
                self.blank.add(field)
            if field.short_name in self._suspect or not (field in self.blank or is_total(value)):
                self.hide_completely(field)
        return self.of[field]

    def begins_as(self, field: Field, value: Any, is_reset: bool) -> bool:
        """Whether a number is the one that every `reset` gives a field.

        A field that is set to others is no total, and `is` might tell them apart unnoticed.
        """
        if is_reset:
            self._beginnings.setdefault(field, value)
        return bool(self._beginnings.get(field) == value)

    def note_count(self, field: Field) -> None:
        """Note that a field has held an int, so that it may be a clock."""
        self._counts.add(field)

    def note_sharing(self, field: Field) -> None:
        """Note that an edit of one of a field's items would be seen under another name."""
        self.sharing.add(field)
        self.unread[field]._is_sharing = True

    def hide_completely(self, field: Field) -> None:
        """Make a field ABSENT or else SEALED, or STATE if reading it could not be noticed."""
        if can_guard(field) and (not self._reads_dicts or _can_seal(field)):
            self.of[field] = ABSENT
            self._guard(field)
        else:
            self.of[field] = SEALED if field in self.blank and _can_seal(field) else STATE

    def promote(self, field: Field) -> None:
        """Take a field for the next thing that it may be."""
        role = self.of[field]
        if role in (UNREAD, ABSENT) and field in self._records:
            self.of[field] = STATE if field in self.sharing else SEALED
        else:
            self.of[field] = CLOCK if role in (UNREAD, SEALED) and field in self._counts else STATE
        self.noticed.clear()

    def sealed(self) -> set[Field]:
        """The fields that are records."""
        return {field for field, role in self.of.items() if role is SEALED}

    def clocks(self) -> list[Field]:
        """The fields that count steps."""
        return [field for field, role in self.of.items() if role is CLOCK]

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Make the classes report reads of absent and sealed attributes for a while."""
        try:
            for field in self.sealed():
                self._hook(field.kind)
            for field, role in self.of.items():
                if role is ABSENT:
                    self._guard(field)
            yield
        finally:
            while self._hooked:
                if "__getattribute__" in vars(cls := self._hooked.pop()):
                    del cls.__getattribute__
            for field, role in self.of.items():
                if role is ABSENT and field.name in vars(field.kind):
                    delattr(field.kind, field.name)

    def _guard(self, field: Field) -> None:
        setattr(field.kind, field.name, Guard(partial(self._read_absent, field)))
        if self._reads_dicts:
            self._hook(field.kind)

    def _hook(self, cls: Any) -> None:
        sealed = self.sealed()
        names = {field.name for field in sealed}

        def read(owner: Any, name: str) -> Any:
            if name in names and (field := Field(type(owner), name)) in sealed:
                return self.unread[field]._look()
            if name == "__dict__" and self._reads_dicts:
                self._read_all(type(owner), sys._getframe(1))
            return object.__getattribute__(owner, name)

        self._hooked.add(cls)
        cls.__getattribute__ = Hook(read)

    def _read_all(self, cls: type, reader: FrameType) -> None:
        is_ours = package_of(str(reader.f_globals.get("__name__"))) == "tabgym"
        if is_ours or only_updates(reader) or self.is_passive():
            return
        for field, role in self.of.items():
            if field.kind is cls and role in (ABSENT, SEALED):
                self.unread[field]._matters()

    def _read_absent(self, field: Field) -> None:
        if self.passive_code.writes(sys._getframe()) is not None and _can_seal(field):
            self._records.add(field)
        self.unread[field]._matters()

    def is_passive(self) -> bool:
        """Whether the code now running only reports, or writes to fields that are sealed."""
        writes = self.passive_code.writes(sys._getframe())
        return writes is not None and all(self.of.get(x) in (SEALED, DECLARED) for x in writes)

    def _may_look(self, only_adds: bool = False) -> bool:
        """As `is_passive`, but start again if sealing another field might make it so."""
        if only_adds and self.passive_code.only_adds(sys._getframe()):
            return True
        if (writes := self.passive_code.writes(sys._getframe())) is None:
            return False
        fields = [x for x in writes if self.of.get(x) not in (SEALED, DECLARED)]
        if not fields:
            return True
        if all(self.of.get(x) not in (CLOCK, STATE) and _can_seal(x) for x in fields):
            field = min(fields, key=str)
            if field not in self.of:
                self.give_first_role(field, MISSING)
            self._records.add(field)
            self.unread[field]._matters()
        return False


def can_guard(field: Field) -> bool:
    """Whether a `Guard` on its class would notice every read of an attribute that is missing."""
    cls = field.kind
    if not isinstance(cls, type) or is_immutable(cls) or slots_of(cls):
        return False
    defaults = (vars(base)[field.name] for base in cls.__mro__ if field.name in vars(base))
    return all(type(default) is Guard for default in defaults)


def _is_a_librarys_cache(field: Field) -> bool:
    """Whether it is a `cached_property` of an installed class, as the views of a graph are."""
    found = inspect.getattr_static(field.kind, field.name, None)
    return type(found) is cached_property and not is_users(field.kind)


def _can_seal(field: Field) -> bool:
    """Whether every read of an attribute can be noticed, and writing to it does nothing else."""
    cls = field.kind
    if not isinstance(cls, type) or is_immutable(cls):
        return False
    writer = inspect.getattr_static(cls, "__setattr__")
    if type(writer) is not Hook and writer is not object.__setattr__:
        return False
    reader = inspect.getattr_static(cls, "__getattribute__")
    default = inspect.getattr_static(cls, field.name, None)
    is_plain = issubclass(type(default), (*VALUES, Guard, MemberDescriptorType, Unread))
    return is_plain and (type(reader) is Hook or reader is object.__getattribute__)


def is_total(value: Any) -> bool:
    """Whether an `Unread` can stand for a value."""
    return type(value) in _TOTALS or issubclass(type(value), np.number) or is_symbolic(value)


def advice_to_declare(fields: Iterable[Field]) -> str:
    """How to have these fields left out of the state."""
    names = "".join(f'"{name}", ' for name in dict.fromkeys(x.short_name for x in fields))
    return (
        "; if it is only a record or a cache, "
        f"say so with MDP.from_env(env, records=({names.rstrip()}))"
    )
