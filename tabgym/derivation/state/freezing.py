"""Turn an environment's state into a hashable value, with its aliasing intact."""

import marshal
import math
import types
from collections import deque
from collections.abc import Callable, Collection, Iterator
from enum import Enum
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from tabgym.derivation.chance.global_sources import is_symbolic
from tabgym.derivation.chance.loops import Opaque
from tabgym.derivation.state.heap import Heap
from tabgym.derivation.state.namespaces import MISSING, Field, attributes_of
from tabgym.derivation.state.object_types import (
    CONTAINERS,
    VALUES,
    WRAPPING,
    is_inert,
    is_instance_with_a_dict,
    is_number_row,
    is_plain,
    is_value,
)
from tabgym.derivation.state.roles import (
    ABSENT,
    CLOCK,
    DECLARED,
    SEALED,
    STATE,
    UNREAD,
    Restart,
    Roles,
    advice_to_declare,
    is_total,
)
from tabgym.derivation.state.stand_ins import UNREAD_TEXT, Clock, Matters, Unread
from tabgym.errors import NoModelError
from tabgym.support.rng import GENERATORS

Frozen = tuple[Any, ...]
# When a state is frozen: after a reset, after a step that the episode survives or one that it does
# not, at any other time between calls, or in the middle of a call.
RESET, STEP, END, ANY, MIDWAY = range(5)
# The first item of a frozen tuple says what it holds. AGAIN is an object already in this state,
# FIXED is one that never changes, and STREAM is a random generator, each by its number.
VALUE, TUPLE, ARRAY, VIEW, OBJECT, AGAIN, FIXED, STREAM, METHOD, COUNT, NOTHING = range(11)
NAN, ROW, MADE = 11, 12, 13
# What takes the place of a field that is not state. It is still itself after a pickle.
LEFT_OUT: Any = NotImplemented
_NOTHING = (NOTHING,)
_BARE_PARTS = {int, float, bool, str, type(None)}
_BARE = {int, type(None)}
# These are made of their parts alone.
WINDOWS = (slice, types.MappingProxyType)
MUTABLE = (*CONTAINERS, np.ndarray)


class Freezer:
    """Saves the changing slots of a heap, leaving out what is not state.

    Attributes:
        streams: The environment's random generators, or their stand-ins, by number.
        size: About how many values have been frozen.
    """

    def __init__(self, heap: Heap, roles: Roles, streams: list[Any]) -> None:
        self.heap, self.roles, self.streams = heap, roles, streams
        self.size = 0
        self._moment = ANY
        self._seen: dict[int, int] = {}
        self._written: list[tuple[Field, Any]] = []
        self._plan: list[tuple[Any, ...]] = []
        # The objects with only bare attributes, of which a grid has many that are alike.
        self._bare_objects: dict[type, dict[Any, Frozen]] = {}

    def freeze(self, moment: int) -> Frozen:
        """Return the state. Raise Matters or Restart if a field does not keep to its role."""
        self._moment, self._seen, self.size = moment, {}, 0
        frozen: list[Any] = []
        for space, name, field, role in self._plan or self._planned():
            value = space.get(name, MISSING)
            if role is STATE:
                frozen.append(value if type(value) is int else self._freeze(value, field))
            elif (
                role is ABSENT or (role is UNREAD and type(value) is Unread)
            ) and RESET < moment < MIDWAY:
                frozen.append(LEFT_OUT)
            else:
                frozen.append(self._freeze_field(field, value))
        if self._written:
            self._require_no_sharing()
        return tuple(frozen)

    def glance(self) -> Callable[[], Any] | None:
        """A function that gives the raw state, if every other slot is ABSENT."""
        plan = self._planned()
        kept = [(space, name) for space, name, _, role in plan if role is not ABSENT]
        if not kept or any(role not in (STATE, ABSENT) for *_, role in plan):
            return None
        spaces, names = zip(*kept, strict=True)
        if any(space is not spaces[0] for space in spaces):
            return None
        return partial(itemgetter(*names), spaces[0])

    def _planned(self) -> list[tuple[Any, ...]]:
        """Each slot with its role, which cannot change without a new search."""
        plan = [(*slot, self.roles.of.get(slot.field)) for slot in self.heap.slots]
        self._plan = plan if all(role for *_, role in plan) else []
        return plan

    def _require_no_sharing(self) -> None:
        written, self._written = self._written, []
        for field, value in written:
            # Adding to the stand-in would not reach the object's other names.
            base = value.base if isinstance(value, np.ndarray) else None
            if self._is_shared(value) or self._is_shared(base):
                raise Matters(field)
            if field not in self.roles.sharing and any(map(self._is_shared, _parts_of(value))):
                if self.roles.of[field] is SEALED:
                    raise Matters(field)
                self.roles.note_sharing(field)
                raise Restart

    def _is_shared(self, value: Any) -> bool:
        return id(value) in self._seen or id(value) in self.heap.numbers

    def _freeze_field(self, field: Field, value: Any) -> Any:
        roles, moment = self.roles, self._moment
        if moment == MIDWAY:
            return LEFT_OUT if roles.of.get(field) is DECLARED else self._freeze(value, field)
        role = roles.of.get(field) or roles.give_first_role(field, value)
        if role is STATE:
            return self._freeze(value, field)
        if roles.is_settled:
            pass
        elif role is SEALED:
            self._note_record(field, value)
        elif role is UNREAD and not self._adds_up(field, value):
            roles.hide_completely(field)
            raise Restart
        elif role is CLOCK and moment <= STEP:
            self._require_ticking(field, value)
        return LEFT_OUT

    def _adds_up(self, field: Field, value: Any) -> bool:
        """Whether an UNREAD field may hold this and still be a total or a history."""
        if type(value) is Unread:
            # It may still be None when the first step is taken.
            return not (self._moment == RESET and field in self.roles.blank)
        if type(value) is int:
            self.roles.note_count(field)
        if issubclass(type(value), MUTABLE) and is_total(value):
            self._written.append((field, value))
            return True
        if self._moment == ANY or type(value) is Clock or is_symbolic(value):
            return True
        is_number = is_total(value) and type(value) is not tuple
        return is_number and self.roles.begins_as(field, value, self._moment == RESET)

    def _note_record(self, field: Field, value: Any) -> None:
        if type(value) is int:
            self.roles.note_count(field)
        elif value is not MISSING and not issubclass(type(value), (*VALUES, Unread, Clock)):
            if not is_total(value):
                # Its methods might do anything.
                raise Matters(field)
            self._written.append((field, value))

    def _require_ticking(self, field: Field, value: Any) -> None:
        roles = self.roles
        if self._moment == RESET:
            if type(value) is not int or roles.starts.setdefault(field, value) != value:
                raise Matters(field)
            return
        slope = roles.slopes.get(field, 1)
        if type(value) is not Clock or value.slope != slope:
            raise Matters(field)
        tick = value.start - roles.starts[field]
        if not tick or roles.slopes.setdefault(field, tick) != tick:
            raise Matters(field)
        if tick != slope:
            raise Restart

    def _freeze(self, value: Any, field: Field) -> Any:
        cls = type(value)
        if cls is np.ndarray or cls is list or cls in self._bare_objects:
            return self._freeze_changeable(value, field)
        if cls is int or value is None or (cls is str and UNREAD_TEXT not in value):
            return value
        if cls is tuple:
            return TUPLE, cls, *self._freeze_all(value, field)
        if cls is Unread or cls is Clock or cls is str:
            return self._freeze_stand_in(value, field)
        if is_value(cls) and (issubclass(cls, Enum) or not getattr(value, "__dict__", None)):
            if issubclass(cls, (float, np.floating)) and not value and math.copysign(1, value) < 0:
                return VALUE, cls, value, "-"  # It equals 0.0, but `atan2` tells them apart.
            return (VALUE, cls, value) if value == value else (NAN, cls)
        if value is MISSING:
            return _NOTHING
        return self._freeze_changeable(value, field)

    def _freeze_changeable(self, value: Any, field: Field) -> Any:
        cls, key = type(value), id(value)
        if key in self._seen:
            return AGAIN, self._seen[key]
        if key in self.heap.numbers and not issubclass(cls, GENERATORS):
            return FIXED, self.heap.numbers[key]
        if cls is np.ndarray and not value.dtype.hasobject:
            return self._freeze_array(value, field)
        if cls is list:
            self._seen[key] = len(self._seen)
            return OBJECT, cls, None, tuple(self._freeze_all(value, field)), ()
        if (known := self._bare_objects.get(cls)) is not None:
            if found := known.get((imprint(value.__dict__), self._moment)):
                self._seen[key] = len(self._seen)
                self.size += 1
                return found
            return self._freeze_object(value, field)
        if is_number_row(cls):
            self._seen[key] = len(self._seen)
            return ROW, cls, getattr(value, "typecode", None), tuple(value)
        return self._freeze_other(value, field)

    def _freeze_other(self, value: Any, field: Field) -> Frozen:
        cls: Any = type(value)
        for number, stream in enumerate(self.streams):
            if value is stream:
                return STREAM, number
        if issubclass(cls, (tuple, frozenset)):
            return TUPLE, cls, *self._freeze_all(_in_order(value), field)
        if issubclass(cls, Opaque) and not is_symbolic(value):
            return VALUE, cls, value
        if cls is types.MethodType:
            return METHOD, value.__func__, self._freeze(value.__self__, field)
        if cls is types.BuiltinMethodType and isinstance(value.__self__, MUTABLE):
            function = getattr(type(value.__self__), value.__name__)
            return METHOD, function, self._freeze(value.__self__, field)
        if cls in WINDOWS:
            return MADE, WINDOWS.index(cls), *self._freeze_all(list(WRAPPING[cls](value)), field)
        is_function = cls in (types.FunctionType, types.BuiltinFunctionType)
        if isinstance(value, type) or (is_function and not getattr(value, "__closure__", None)):
            return VALUE, cls, value
        if is_symbolic(value):
            if self._moment == MIDWAY:
                return VALUE, cls, id(value)
            raise NoModelError(
                f"{field} keeps a continuous random number or the time of day, "
                "so states are endless; draw among a few values with choice or integers"
            )
        if cls is np.ndarray or (is_plain(cls) and not is_inert(cls)):
            return self._freeze_object(value, field)
        raise NoModelError(_why_unsaved(field, cls))

    def _freeze_all(self, values: Collection[Any], field: Field) -> Collection[Any]:
        self.size += len(values)
        if _BARE.issuperset(map(type, values)):
            return values
        return [v if type(v) is int or v is None else self._freeze(v, field) for v in values]

    def _freeze_stand_in(self, value: Any, field: Field) -> Any:
        if self._moment == MIDWAY:
            return (COUNT, value.start) if type(value) is Clock else LEFT_OUT
        if type(value) is Clock:
            return value.value()
        if type(value) is Unread:
            value._matters()
        raise TypeError(f"{field} holds {UNREAD_TEXT}")

    def _freeze_array(self, array: Any, field: Field) -> Frozen:
        base = array.base
        if type(base) is np.ndarray and base.flags.c_contiguous and array.size:
            offset = offset_in_base(array)
            frozen = (
                VIEW,
                array.dtype,
                array.shape,
                offset,
                array.strides,
                self._freeze(base, field),
            )
        else:
            frozen = ARRAY, array.dtype, array.shape, array.tobytes()  # type: ignore[assignment]
            self.size += array.nbytes // 16
        self._seen[id(array)] = len(self._seen)
        return frozen

    def _freeze_object(self, thing: Any, field: Field) -> Frozen:
        cls = type(thing)
        self._seen[id(thing)] = len(self._seen)
        extra: Any = None
        items: Collection[Any] = []
        named: Any = ()
        if cls is dict and all(type(key) is str for key in thing) and len(thing) < 32:
            named = [(name, Field(field, name), value) for name, value in thing.items()]
        elif isinstance(thing, dict):
            extra = getattr(thing, "default_factory", None)
            items = self._freeze_all([part for item in thing.items() for part in item], field)
        elif isinstance(thing, np.ndarray):
            extra, items = thing.shape, self._freeze_all(list(thing.flat), field)
        elif isinstance(thing, CONTAINERS):
            extra, items = getattr(thing, "maxlen", None), self._freeze_all(_in_order(thing), field)
        if cls not in MUTABLE:
            space = attributes_of(thing)
            named = [(name, Field(cls, name), space[name]) for name in sorted(space)]
        fields = []
        for name, inner, value in named:
            frozen = self._freeze_field(inner, value)
            if frozen is not LEFT_OUT or self.roles.of.get(inner) is not ABSENT:
                fields.append((name, inner, frozen))
        self.size += 4 * len(fields)
        found = OBJECT, cls, extra, tuple(items), tuple(fields)
        if is_instance_with_a_dict(cls) and is_bare(tuple(vars(thing).values())):
            self._bare_objects.setdefault(cls, {})[imprint(vars(thing)), self._moment] = found
        return found


def _parts_of(thing: Any, depth: int = 4) -> Iterator[Any]:
    """The containers and arrays inside a container, which indexing it could reach."""
    if depth and issubclass(type(thing), (list, tuple, dict, deque)):
        for part in thing.values() if isinstance(thing, dict) else thing:
            if issubclass(type(part), MUTABLE):
                yield part
            if issubclass(type(part), np.ndarray):
                yield part.base
            yield from _parts_of(part, depth - 1)


def _in_order(items: Any) -> Any:
    """Equal sets may list their members in different orders, and hashes differ by process."""
    return sorted(items, key=repr) if isinstance(items, (set, frozenset)) else items


def offset_in_base(view: Any) -> int:
    """How many bytes into its base a view begins."""
    return int(view.__array_interface__["data"][0] - view.base.__array_interface__["data"][0])


def imprint(values: Any) -> bytes | None:
    """Bytes that differ for any two values of which one `is_bare`. They take no Python to make."""
    try:
        return marshal.dumps(values, 2)
    except ValueError:
        return None


def is_bare(value: Any) -> bool:
    """Whether it is made of Python's own numbers, text and tuples alone."""
    return all(map(is_bare, value)) if type(value) is tuple else type(value) in _BARE_PARTS


def _why_unsaved(field: Field, cls: type) -> str:
    if issubclass(cls, GENERATORS):
        return (
            f"{field} is seeded again as the environment runs, so its numbers are not random; "
            "draw from self.np_random instead"
        )
    return (
        f"{field} holds a {cls.__name__}, whose state cannot be saved{advice_to_declare([field])}"
    )
