"""Put an environment back in a state that was frozen."""

import copy
import types
from collections import defaultdict, deque
from collections.abc import Callable, MutableMapping
from functools import partial
from typing import Any

import numpy as np

from tabgym.derivation.state.freezing import (
    AGAIN,
    ARRAY,
    FIXED,
    LEFT_OUT,
    MADE,
    METHOD,
    MUTABLE,
    NAN,
    NOTHING,
    OBJECT,
    ROW,
    STREAM,
    TUPLE,
    VALUE,
    VIEW,
    WINDOWS,
    Frozen,
    is_bare,
)
from tabgym.derivation.state.heap import Heap, is_constant
from tabgym.derivation.state.namespaces import MISSING, Field, attributes_of, put
from tabgym.derivation.state.object_types import is_instance_with_a_dict
from tabgym.derivation.state.roles import ABSENT, CLOCK, DECLARED, Roles
from tabgym.derivation.state.stand_ins import Clock


class Thawer:
    """Restores what a `Freezer` with the same heap, roles and streams has saved."""

    def __init__(self, heap: Heap, roles: Roles, streams: list[Any]) -> None:
        self.heap, self.roles, self.streams = heap, roles, streams
        self._made: list[Any] = []
        self._is_resetting = self._has_aliases = False
        self._steps: int | None = None
        self._bare_objects: dict[int, tuple[Frozen, dict[str, Any]]] = {}
        self._constants = heap.constants()

    def restorer(self, state: Frozen, is_resetting: bool = False) -> Callable[[], None]:
        """Return a function that puts the environment in a state, with stand-ins for the rest."""
        self._made, self._is_resetting, self._has_aliases = [], is_resetting, False
        shared: dict[int, tuple[Any, dict[str, Any]]] = {}
        makers, absent = [], []
        for (space, name, field), frozen in zip(self.heap.slots, state, strict=True):
            if frozen is LEFT_OUT and self.roles.of[field] is DECLARED:
                continue
            made = len(self._made)
            value = self._stand_in(field) if frozen is LEFT_OUT else self._thaw(frozen)
            if value is MISSING:
                absent.append((space, name))
            elif len(self._made) == made:
                shared.setdefault(id(space), (space, {}))[1][name] = value
            elif len(self._made) == made + 1 and type(value) in MUTABLE and frozen[0] != VIEW:
                makers.append((space, name, value.copy))
            else:
                makers.append((space, name, partial(self._thaw_apart, frozen, is_resetting)))
        updates = list(shared.values())

        def restore() -> None:
            for space, values in updates:
                space.update(values)
            for space, name, make in makers:
                space[name] = make()
            for space, name in absent:
                space.pop(name, None)

        return partial(self._thaw_whole, state, is_resetting) if self._has_aliases else restore

    def thaw_for_real(self, state: Frozen, steps: int) -> None:
        """Put the environment in a state, so many steps into an episode, and leave its records."""
        self._steps = steps
        try:
            self._thaw_whole(state, False)
        finally:
            self._steps = None

    def _thaw_whole(self, state: Frozen, is_resetting: bool) -> None:
        self._made, self._is_resetting = [], is_resetting
        for (space, name, field), frozen in zip(self.heap.slots, state, strict=True):
            if frozen is not LEFT_OUT or self.roles.of[field] is not DECLARED:
                old = MISSING if self._steps is None else space.get(name, MISSING)
                self._thaw_field(space, name, field, frozen, old)

    def _thaw_apart(self, frozen: Frozen, is_resetting: bool) -> Any:
        self._made, self._is_resetting = [], is_resetting
        return self._thaw(frozen)

    def _stand_in(self, field: Field) -> Any:
        roles = self.roles
        if (role := roles.of[field]) is ABSENT:
            return MISSING
        if role is CLOCK and not self._is_resetting:
            return Clock(roles.time, roles.starts[field], roles.slopes.get(field, 1))
        if role is DECLARED:
            self._has_aliases = True  # A shallow copy of its holder would not do.
            return copy.deepcopy(roles.examples[field])
        return roles.unread[field]

    def _thaw_field(
        self, space: MutableMapping[str, Any], name: str, field: Field, frozen: Any, old: Any
    ) -> None:
        roles = self.roles
        if frozen is not LEFT_OUT:
            value = self._thaw(frozen, old)
        elif self._steps is None:
            value = self._stand_in(field)
        elif roles.of[field] is CLOCK:
            value = roles.starts[field] + roles.slopes.get(field, 1) * self._steps
        else:
            value = old
        put(space, name, value)

    def _thaw(self, frozen: Any, old: Any = MISSING) -> Any:
        if type(frozen) is not tuple:
            return self._constants.get(frozen, frozen)
        tag = frozen[0]
        if tag == VALUE:
            return frozen[2]
        if tag == TUPLE:
            return self._thaw_tuple(frozen)
        if tag == OBJECT:
            return self._thaw_object(frozen, old)
        if tag in (ARRAY, VIEW, ROW):
            self._made.append(self._thaw_numbers(frozen))
            return self._made[-1]
        if tag == METHOD:
            return types.MethodType(frozen[1], self._thaw(frozen[2]))
        if tag == MADE:
            return WINDOWS[frozen[1]](*map(self._thaw, frozen[2:]))
        if tag in (NOTHING, NAN):
            return MISSING if tag == NOTHING else frozen[1]("nan")
        self._has_aliases |= tag == AGAIN
        return {AGAIN: self._made, FIXED: self.heap.objects, STREAM: self.streams}[tag][frozen[1]]

    def _thaw_tuple(self, frozen: Frozen) -> Any:
        cls = frozen[1]
        items = [x if type(x) is int else self._thaw(x) for x in frozen[2:]]
        found = (frozenset if issubclass(cls, frozenset) else tuple).__new__(cls, items)
        if is_constant(found) and (constant := self._constants.get(found)) is not None:
            return constant if repr(constant) == repr(found) else found
        return found

    def _thaw_numbers(self, frozen: Frozen) -> Any:
        if frozen[0] == ARRAY:
            return np.ndarray(frozen[2], frozen[1], frozen[3]).copy()
        if frozen[0] == VIEW:
            return np.ndarray(frozen[2], frozen[1], self._thaw(frozen[5]), *frozen[3:5])
        _, cls, typecode, numbers = frozen
        return cls(typecode, numbers) if typecode else cls(numbers)

    def _thaw_object(self, frozen: Frozen, old: Any) -> Any:
        _, cls, extra, items, fields = frozen
        if self._steps is None and (known := self._bare_objects.get(id(frozen))):
            self._made.append(made := object.__new__(cls))
            made.__dict__.update(known[1])
            return made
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
            if self._steps is not None:
                self._keep_absent(cls, space, before)
            for name, field, value in fields:
                self._thaw_field(space, name, field, value, before.get(name, MISSING))
                if self._steps is not None and name not in space:
                    space[name] = copy.copy(self.roles.examples[field])
        if (
            self._steps is None
            and is_instance_with_a_dict(cls)
            and is_bare(tuple(vars(thing).values()))
        ):
            if len(self._bare_objects) > 10_000:
                self._bare_objects.clear()
            self._bare_objects[id(frozen)] = frozen, dict(vars(thing))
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
