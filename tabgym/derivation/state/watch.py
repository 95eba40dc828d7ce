"""Tell after every run whether anything that is taken for a constant may have changed.

A later run may undo a change, so none can be passed over. What is small is compared with a copy.
What is large would take too long, so it is made to report writes instead.
"""

import copy
import heapq
import inspect
import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import CellType, FunctionType
from typing import Any

import gymnasium as gym
import numpy as np

from tabgym.derivation.state.contents import pickled
from tabgym.derivation.state.heap import PLUMBING, Heap
from tabgym.derivation.state.namespaces import Hook, Slot, quickest
from tabgym.derivation.state.origins import is_immutable
from tabgym.derivation.state.retyping import retyped, subclass

# What is compared: this many items of containers, objects of one class, and bytes of one array.
_MOST_ITEMS, _MOST_INSTANCES, _MOST_BYTES = 150, 12, 20_000
_WRITING = """__setitem__ __delitem__ __iadd__ __imul__ __ior__ __iand__ __isub__ __ixor__ add
    append appendleft clear difference_update discard extend extendleft insert intersection_update
    move_to_end pop popitem popleft remove reverse rotate setdefault sort
    symmetric_difference_update update"""
_HEAPQ = inspect.getmodule(heapq.heappush)
_written: list[Any] = []


def _reporting(method: Callable[..., Any]) -> Callable[..., Any]:
    def write(*arguments: Any, **options: Any) -> Any:
        _written.append(arguments[0])
        return method(*arguments, **options)

    return write


_REPORTING: dict[type, type] = {
    cls: subclass(
        cls, **{n: _reporting(getattr(cls, n)) for n in _WRITING.split() if n in dir(cls)}
    )
    for cls in (list, dict, set, deque, defaultdict, OrderedDict)
}


class Watch:
    """Watches a heap.

    Args:
        heap: What to watch.
        locks_arrays: Whether large arrays are made read-only, so that a write is an error.
    """

    def __init__(self, heap: Heap, locks_arrays: bool) -> None:
        self._heap = heap
        self._compared: list[Any] = []
        self._reads: list[Callable[[], Any]] = [partial(pickled, x) for x, _ in heap.foreign]
        self._reporting: list[Any] = []
        self._locked: list[Any] = []
        self._crowds: dict[type, set[int]] = {}
        self._sort_containers(locks_arrays)
        self._sort_spaces()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Have the large parts report writes meanwhile."""
        with ExitStack() as stack:
            stack.enter_context(retyped((x, _REPORTING[type(x)]) for x in self._reporting))
            # A view can be unlocked only after its base.
            for array in sorted(self._locked, key=lambda array: array.base is None):
                array.setflags(write=False)
                stack.callback(array.setflags, write=True)
            watched = set().union(*self._crowds.values())
            for cls in self._crowds:
                _report_attributes(cls, watched, self._heap.changing.get(cls, []))
                stack.callback(delattr, cls, "__setattr__")
                stack.callback(delattr, cls, "__delattr__")
            self.settle()
            yield

    def settle(self) -> None:
        """Take things as they now are for unchanged."""
        _written.clear()
        self._copies = [_copy(thing) for thing in self._compared]
        self._expected = list(map(operator.call, self._reads))

    def is_quiet(self) -> bool:
        """Whether nothing has changed."""
        try:
            return (
                self._compared == self._copies
                and [*map(operator.call, self._reads)] == self._expected
                and not _written
            )
        except (KeyError, ValueError):  # A name is gone, or one array has replaced another.
            return False

    def _sort_containers(self, locks_arrays: bool) -> None:
        holders, room = self._heap.holders, _MOST_ITEMS

        # `heapq` writes to a list without a report.
        has_heap = any(x is heapq or x is _HEAPQ for x in self._heap.objects)
        arrays = [x for x in self._heap.containers if isinstance(x, np.ndarray)]
        for array in (x for x in arrays if x.flags.writeable):
            is_a_bound = all(
                type(x) is Slot and _is_of_spaces(x.field.kind) for x in holders.get(id(array), ())
            )
            if locks_arrays and (
                is_a_bound or array.nbytes > _MOST_BYTES or len(arrays) > _MOST_ITEMS
            ):
                self._locked.append(array)
            else:
                self._reads.append(array.tobytes)
        others = (x for x in self._heap.containers if not isinstance(x, np.ndarray))
        for thing in sorted(others, key=len):
            if all(
                type(x) is Slot and x.name == "__kwdefaults__" for x in holders.get(id(thing), [0])
            ):
                continue
            room -= 4 + len(thing)
            is_large = (
                room < 0 and type(thing) in _REPORTING and not (has_heap and type(thing) is list)
            )
            (self._reporting if is_large else self._compared).append(thing)

    def _sort_spaces(self) -> None:
        counts = Counter(kind for _, kind in self._heap.spaces if isinstance(kind, type))
        for space, kind in self._heap.spaces:
            if isinstance(kind, type) and not kind.__dictoffset__ and not space:
                continue
            changing, owner = self._heap.changing.get(kind, ()), getattr(space, "owner", None)
            if (counts[kind] > _MOST_INSTANCES or _is_of_spaces(kind)) and _sets_plainly(kind):
                self._crowds.setdefault(kind, set()).add(id(space if owner is None else owner))
            elif type(owner) is FunctionType:
                # Most have no attributes. One that gains any is found by a look at everything.
                if vars(owner):
                    self._add_names(vars(owner), changing)
            elif type(owner) is CellType:
                if not changing and space and not issubclass(type(owner.cell_contents), type):
                    self._reads.append(partial(_in_a_list, owner))
            elif isinstance(owner, type):
                self._add_names(vars(owner), changing)
            else:
                self._add_names(quickest(space), changing)

    def _add_names(self, space: Any, changing: Any) -> None:
        names = [x for x in space if x not in changing and x not in PLUMBING and str(x)[:2] != "__"]
        if names:
            self._reads.append(partial(operator.itemgetter(*names), space))
        if changing:
            self._reads.append(partial(operator.le, space.keys(), {*space, *changing, *PLUMBING}))
        else:
            self._reads.append(space.__len__)


def _is_of_spaces(kind: Any) -> bool:
    """Every environment has spaces, and hardly any writes to them."""
    return isinstance(kind, type) and issubclass(kind, gym.Space)


def _in_a_list(cell: CellType) -> list[Any]:
    return [cell.cell_contents]


def _copy(thing: Any) -> Any:
    if isinstance(thing, (dict, list)) and not isinstance(thing, OrderedDict):
        return dict(thing) if isinstance(thing, dict) else list(thing)
    return thing.copy() if hasattr(thing, "copy") else copy.copy(thing)


def _sets_plainly(cls: Any) -> bool:
    is_plain = cls.__setattr__ is object.__setattr__ and cls.__delattr__ is object.__delattr__
    return is_plain and not is_immutable(cls)


def _report_attributes(cls: Any, watched: set[int], changing: list[str]) -> None:
    def reporting(method: Callable[..., None]) -> Callable[..., None]:
        def write(thing: Any, name: str, *value: Any) -> None:
            if (
                name not in changing
                and name not in PLUMBING
                and (id(thing) in watched or id(getattr(thing, "__dict__", None)) in watched)
            ):
                _written.append(thing)
            method(thing, name, *value)

        return write

    cls.__setattr__ = Hook(reporting(object.__setattr__))
    cls.__delattr__ = Hook(reporting(object.__delattr__))
