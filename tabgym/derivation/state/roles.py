"""What each field of an environment is taken for. A field begins as bookkeeping and moves up."""

import copy
import inspect
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from functools import partial
from types import MemberDescriptorType
from typing import Any

import numpy as np

from tabgym.derivation.chance.system_inputs import is_symbolic
from tabgym.derivation.state.namespaces import MISSING, Field, Guard, Seal, slots_of
from tabgym.derivation.state.object_types import VALUES, is_immutable
from tabgym.derivation.state.passive_code import PassiveCode
from tabgym.derivation.state.stand_ins import Clock, Time, Unread

# A total or a history. Other values, such as None, can be tested with `is`, which nothing notices.
_TOTALS = {int, float, list, tuple, dict, set, deque, np.ndarray, Unread, Clock}
_TOTALS |= {np.int32, np.int64, np.float32, np.float64}
UNREAD, ABSENT, SEALED, CLOCK, STATE = "unread", "absent", "sealed", "clock", "state"


class Restart(BaseException):
    """Something has been learned that makes the search so far invalid."""


class Roles:
    """The roles of the fields, and their stand-ins.

    An UNREAD field holds an `Unread`. An ABSENT one is deleted before each step, as it is always
    written before it is read. A SEALED one is a record, such as a best score. It reads as an
    `Unread` whatever was written, and only code that decides nothing may read it. A CLOCK holds a
    `Clock`. Only a STATE field is part of the state.

    Args:
        hides: If false, every field is state from the start.

    Attributes:
        of: The role of each field.
        unread: The stand-in of each field.
        noticed: The fields whose stand-ins have been looked at.
        starts, slopes: Each clock's value after `reset`, and what a step adds to it.
        examples: A value that each field has held.
        blank: The fields that were first seen to be None or missing.
        sharing: The UNREAD fields that hold an object which has another name too.
    """

    def __init__(self, hides: bool = True) -> None:
        self._hides = hides
        self.of: dict[Field, str] = {}
        self.noticed: list[Field] = []
        self.time, self.passive_code = Time(self._is_passive), PassiveCode()
        self.starts: dict[Field, int] = {}
        self.slopes: dict[Field, int] = {}
        self.unread: dict[Field, Unread] = {}
        self.examples: dict[Field, Any] = {}
        self._counts: set[Field] = set()
        self.blank: set[Field] = set()
        self._records: set[Field] = set()
        self.sharing: set[Field] = set()

    def give_first_role(self, field: Field, value: Any) -> str:
        """Take a new field for the least that its value allows, and return that role."""
        self.unread[field] = Unread(field, self.noticed, self._may_look)
        self.of[field] = UNREAD
        self.examples[field] = copy.copy(value) if type(value) in _TOTALS - {Unread, Clock} else 0
        # A function takes no stand-in for its defaults.
        if not self._hides or field.name in ("__defaults__", "__kwdefaults__"):
            self.of[field] = STATE
        elif value is MISSING or value is None:
            self.blank.add(field)
        elif not is_total(value):
            self.hide_completely(field)
        return self.of[field]

    def note_count(self, field: Field) -> None:
        """Note that a field has held an int, so that it may be a clock."""
        self._counts.add(field)

    def note_sharing(self, field: Field) -> None:
        """Note that an edit of one of a field's items would be seen under another name."""
        self.sharing.add(field)
        self.unread[field]._is_sharing = True

    def hide_completely(self, field: Field) -> None:
        """Make a field ABSENT or else SEALED, or STATE if reading it could not be noticed."""
        cls = field.kind
        can_guard = isinstance(cls, type) and not is_immutable(cls) and not slots_of(cls)
        if can_guard and not any(
            field.name in vars(base) and type(vars(base)[field.name]) is not Guard
            for base in cls.__mro__
        ):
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
        sealed = self.sealed()
        classes, names = {field.kind for field in sealed}, {field.name for field in sealed}

        def read(owner: Any, name: str) -> Any:
            if name in names and (field := Field(type(owner), name)) in sealed:
                return self.unread[field]._look()
            return object.__getattribute__(owner, name)

        try:
            for cls in classes:
                cls.__getattribute__ = Seal(read)
            for field, role in self.of.items():
                if role is ABSENT:
                    self._guard(field)
            yield
        finally:
            for cls in classes:
                if "__getattribute__" in vars(cls):
                    del cls.__getattribute__
            for field, role in self.of.items():
                if role is ABSENT and field.name in vars(field.kind):
                    delattr(field.kind, field.name)

    def _guard(self, field: Field) -> None:
        setattr(field.kind, field.name, Guard(partial(self._read_absent, field)))

    def _read_absent(self, field: Field) -> None:
        if self.passive_code.writes(sys._getframe()) is not None and _can_seal(field):
            self._records.add(field)
        self.unread[field]._matters()

    def _is_passive(self) -> bool:
        """Whether the code now running only reports, or writes to fields that are sealed."""
        writes = self.passive_code.writes(sys._getframe())
        return writes is not None and all(self.of.get(x) is SEALED for x in writes)  # type: ignore[arg-type]

    def _may_look(self) -> bool:
        """As `_is_passive`, but start again if sealing another field might make it so."""
        if (writes := self.passive_code.writes(sys._getframe())) is None:
            return False
        fields = [x for x in writes if isinstance(x, Field) and self.of.get(x) is not SEALED]
        if not fields:
            return True
        if all(self.of.get(x) not in (CLOCK, STATE) and _can_seal(x) for x in fields):
            field = min(fields, key=str)
            if field not in self.of:
                self.give_first_role(field, MISSING)
            self._records.add(field)
            self.unread[field]._matters()
        return False


def _can_seal(field: Field) -> bool:
    """Whether every read of an attribute can be noticed, and writing to it does nothing else."""
    cls = field.kind
    if not isinstance(cls, type) or is_immutable(cls):
        return False
    if inspect.getattr_static(cls, "__setattr__") is not object.__setattr__:
        return False
    reader = inspect.getattr_static(cls, "__getattribute__")
    default = inspect.getattr_static(cls, field.name, None)
    is_plain = issubclass(type(default), (*VALUES, Guard, MemberDescriptorType, Unread))
    return is_plain and (type(reader) is Seal or reader is object.__getattribute__)


def is_total(value: Any) -> bool:
    """Whether an `Unread` can stand for a value."""
    cls = type(value)
    if cls in _TOTALS:
        return True
    return not issubclass(cls, Enum) and (issubclass(cls, (dict, np.number)) or is_symbolic(value))
