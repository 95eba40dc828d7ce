"""Put an environment back in a state that was frozen."""

import copy
import types
from collections import defaultdict, deque
from collections.abc import MutableMapping
from typing import Any

import numpy as np

from tabgym.derivation.state.freezing import (
    AGAIN,
    ARRAY,
    FIXED,
    LEFT_OUT,
    METHOD,
    MUTABLE,
    NOTHING,
    OBJECT,
    STREAM,
    TUPLE,
    VALUE,
    VIEW,
    Frozen,
)
from tabgym.derivation.state.heap import Heap
from tabgym.derivation.state.namespaces import MISSING, Field, attributes_of, put
from tabgym.derivation.state.roles import ABSENT, CLOCK, Roles
from tabgym.derivation.state.stand_ins import Clock


class Thawer:
    """Restores what a `Freezer` with the same heap, roles and streams has saved."""

    def __init__(self, heap: Heap, roles: Roles, streams: list[Any]) -> None:
        self.heap, self.roles, self.streams = heap, roles, streams
        self._made: list[Any] = []
        self._is_for_real = self._is_resetting = False

    def thaw(self, state: Frozen, is_resetting: bool = False) -> None:
        """Put the environment in a state, with stand-ins for all that is not part of it."""
        self._made, self._is_resetting = [], is_resetting
        for (space, name, field), frozen in zip(self.heap.slots, state):  # noqa: B905
            if type(frozen) is tuple:
                self._thaw_field(space, name, field, frozen, MISSING)
            else:
                space[name] = frozen

    def thaw_for_real(self, state: Frozen) -> None:
        """Put the environment in a state, and leave its bookkeeping as it is."""
        self._made, self._is_for_real = [], True
        try:
            for (space, name, field), frozen in zip(self.heap.slots, state, strict=True):
                self._thaw_field(space, name, field, frozen, space.get(name, MISSING))
        finally:
            self._is_for_real = False

    def _thaw_field(
        self, space: MutableMapping[str, Any], name: str, field: Field, frozen: Any, old: Any
    ) -> None:
        if frozen is not LEFT_OUT:
            put(space, name, self._thaw(frozen, old))
            return
        roles = self.roles
        role = roles.of[field]
        if self._is_for_real:
            if role is CLOCK:
                old = roles.starts[field] + roles.slopes.get(field, 1) * roles.time.now
            put(space, name, old)
        elif role is ABSENT:
            space.pop(name, None)
        elif role is CLOCK and not self._is_resetting:
            space[name] = Clock(roles.time, roles.starts[field], roles.slopes.get(field, 1))
        else:
            space[name] = roles.unread[field]

    def _thaw(self, frozen: Any, old: Any = MISSING) -> Any:
        if type(frozen) is not tuple:
            return frozen
        tag = frozen[0]
        if tag == VALUE:
            return frozen[2]
        if tag == TUPLE:
            items = [self._thaw(x) if type(x) is tuple else x for x in frozen[2:]]
            return (frozenset if issubclass(frozen[1], frozenset) else tuple).__new__(
                frozen[1], items
            )
        if tag == OBJECT:
            return self._thaw_object(frozen, old)
        if tag in (ARRAY, VIEW):
            if tag == ARRAY:
                array = np.ndarray(frozen[2], frozen[1], frozen[3]).copy()
            else:
                array = np.ndarray(frozen[2], frozen[1], self._thaw(frozen[5]), *frozen[3:5])
            self._made.append(array)
            return array
        if tag == METHOD:
            return types.MethodType(frozen[1], self._thaw(frozen[2]))
        if tag == NOTHING:
            return MISSING
        return {AGAIN: self._made, FIXED: self.heap.objects, STREAM: self.streams}[tag][frozen[1]]

    def _thaw_object(self, frozen: Frozen, old: Any) -> Any:
        _, cls, extra, items, fields = frozen
        base: Any = next((base for base in MUTABLE if issubclass(cls, base)), None)
        if base is np.ndarray:
            thing: Any = np.empty(extra, object)
        else:
            thing = (base or (cls if cls is types.SimpleNamespace else object)).__new__(cls)
        self._made.append(thing)
        if base is not None:
            olds = old if type(old) is list and len(old) == len(items) else [MISSING] * len(items)
            _fill(thing, extra, list(map(self._thaw, items, olds)))
        if cls is dict or cls not in MUTABLE:
            space = thing if cls is dict else attributes_of(thing)
            before: Any = {}
            if type(old) is cls:
                before = old if cls is dict else attributes_of(old)
            if self._is_for_real:
                self._keep_absent(cls, space, before)
            for name, field, value in fields:
                self._thaw_field(space, name, field, value, before.get(name, MISSING))
                if self._is_for_real and name not in space:
                    space[name] = copy.copy(self.roles.examples[field])
        return thing

    def _keep_absent(self, cls: type, space: Any, before: Any) -> None:
        for field, role in self.roles.of.items():
            if role is ABSENT and field.kind is cls:
                space[field.name] = before.get(field.name)


def _fill(thing: Any, extra: Any, items: list[Any]) -> None:
    if isinstance(thing, dict):
        if isinstance(thing, defaultdict):
            thing.default_factory = extra
        for key, value in zip(items[::2], items[1::2], strict=True):
            thing[key] = value
    elif isinstance(thing, np.ndarray):
        for position, item in enumerate(items):
            thing.flat[position : position + 1] = np.fromiter([item], object)
    elif isinstance(thing, deque):
        deque.__init__(thing, items, extra)
    else:
        (thing.update if isinstance(thing, set) else thing.extend)(items)
