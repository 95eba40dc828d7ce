"""What each field of an environment is taken for. A field begins as bookkeeping and moves up."""

import copy
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any

import numpy as np

from tabgym.mdp.derivation.namespaces import MISSING, Field, Guard, slots_of
from tabgym.mdp.derivation.reports import Reports
from tabgym.mdp.derivation.stand_ins import Clock, Time, Unread

# A total or a history. Other values, such as None, can be tested with `is`, which nothing notices.
TOTALS = {int, float, list, tuple, dict, set, deque, np.ndarray, Unread, Clock}
TOTALS |= {np.int32, np.int64, np.float32, np.float64}
UNREAD, ABSENT, CLOCK, STATE = "unread", "absent", "clock", "state"


class Restart(BaseException):
    """Something has been learned that makes the search so far invalid."""


class Roles:
    """The roles of the fields, and their stand-ins.

    An UNREAD field holds an `Unread`. An ABSENT one is deleted before each step, as it is always
    written before it is read. A CLOCK holds a `Clock`. Only a STATE field is part of the state.

    Attributes:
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
        self.time, self.reports = Time(), Reports()
        self.starts: dict[Field, int] = {}
        self.slopes: dict[Field, int] = {}
        self.unread: dict[Field, Unread] = {}
        self.examples: dict[Field, Any] = {}
        self._counts: set[Field] = set()
        self.blank: set[Field] = set()
        self.sharing: set[Field] = set()

    def first(self, field: Field, value: Any) -> str:
        """Give a field its first role."""
        self.unread[field] = Unread(field, self.noticed, self.reports)
        self.of[field] = UNREAD
        self.examples[field] = copy.copy(value) if type(value) in TOTALS - {Unread, Clock} else 0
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
        """Make a field ABSENT, or STATE if reading it could not be noticed."""
        cls = field.kind
        can_guard = isinstance(cls, type) and not cls.__flags__ & 1 << 8 and not slots_of(cls)
        if can_guard and not any(
            field.name in vars(base) and type(vars(base)[field.name]) is not Guard
            for base in cls.__mro__
        ):
            self.of[field] = ABSENT
            setattr(cls, field.name, Guard(self.unread[field]._matters))
        else:
            self.of[field] = STATE

    def promote(self, field: Field) -> None:
        """Take a field for the next thing that it may be."""
        self.of[field] = CLOCK if self.of[field] is UNREAD and field in self._counts else STATE
        self.noticed.clear()

    def clocks(self) -> list[Field]:
        """The fields that count steps."""
        return [field for field, role in self.of.items() if role is CLOCK]

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Make the classes report reads of absent attributes for a while."""
        try:
            for field, role in self.of.items():
                if role is ABSENT:
                    setattr(field.kind, field.name, Guard(self.unread[field]._matters))
            yield
        finally:
            for field, role in self.of.items():
                if role is ABSENT and field.name in vars(field.kind):
                    delattr(field.kind, field.name)


def is_total(value: Any) -> bool:
    """Whether an `Unread` can stand for a value."""
    cls = type(value)
    if cls in TOTALS:
        return True
    # A sum that includes a random draw is one of our own symbolic numbers.
    is_drawn = cls.__module__.startswith("tabgym.mdp.derivation.chance")
    return not issubclass(cls, Enum) and (issubclass(cls, (dict, np.number)) or is_drawn)
