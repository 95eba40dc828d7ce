"""Save, compare and put back what containers, arrays and foreign objects hold."""

import io
import operator
import pickle
from types import FunctionType
from typing import Any

import numpy as np

from tabgym.derivation.state.object_types import CONTAINERS, is_number_row


class _Picturing(pickle.Pickler):
    """Code goes by its identity, as the worker's copies cannot be found by name."""

    def reducer_override(self, thing: Any) -> Any:
        is_code = issubclass(type(thing), (type, FunctionType)) and thing is not int
        return (int, (id(thing),)) if is_code else NotImplemented


def pickled(thing: Any) -> bytes | None:
    """The contents of a foreign object, to compare, if it will give them."""
    pickler = _Picturing(file := io.BytesIO())
    try:
        pickler.dump(thing)
    except Exception:
        return None
    return file.getvalue()


def contents_of(thing: Any) -> Any:
    """A shallow copy of what an object holds."""
    if isinstance(thing, np.ndarray):
        return thing.copy()
    return [*thing, *thing.values()] if isinstance(thing, dict) else list(thing)


def has_contents(thing: Any, contents: Any) -> bool:
    """Whether an object still holds what `contents_of` gave."""
    if isinstance(thing, np.ndarray):
        return bool(thing.tobytes() == contents.tobytes())
    now = contents_of(thing)
    if is_number_row(type(thing)):
        return bool(now == contents)
    return len(now) == len(contents) and all(map(operator.is_, now, contents))


def refill(thing: Any, contents: Any) -> None:
    """Make an object hold what `contents_of` gave."""
    if isinstance(thing, np.ndarray):
        # A read-only view follows its base.
        if thing.flags.writeable:
            thing[...] = contents
    elif not isinstance(thing, CONTAINERS):
        thing[:] = type(thing)(thing.typecode, contents) if hasattr(thing, "typecode") else contents
    else:
        thing.clear()
        if isinstance(thing, dict):
            half = len(contents) // 2
            for key, value in zip(contents[:half], contents[half:], strict=True):
                thing[key] = value
        else:
            (thing.update if isinstance(thing, set) else thing.extend)(contents)
