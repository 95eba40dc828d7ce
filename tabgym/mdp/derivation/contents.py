"""Save, compare and put back what one container, array or random generator holds."""

import copy
import operator
import pickle
import random
from typing import Any

import numpy as np

from tabgym.mdp.derivation.kinds import GENERATORS


def pickled(thing: Any) -> bytes | None:
    """The contents of a foreign object, if it will give them."""
    try:
        return pickle.dumps(thing)
    except Exception:
        return None


def contents_of(thing: Any) -> Any:
    """A shallow copy of what an object holds."""
    if isinstance(thing, np.ndarray):
        return thing.copy()
    if isinstance(thing, GENERATORS):
        return copy.deepcopy(thing)
    return [*thing, *thing.values()] if isinstance(thing, dict) else list(thing)


def has_contents(thing: Any, contents: Any) -> bool:
    """Whether an object still holds what `contents_of` gave."""
    if isinstance(thing, np.ndarray):
        return bool(thing.tobytes() == contents.tobytes())
    if isinstance(thing, GENERATORS):
        return repr(_random_state(thing)) == repr(_random_state(contents))
    now = contents_of(thing)
    return len(now) == len(contents) and all(map(operator.is_, now, contents))


def _random_state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, random.Random):
        return generator.getstate()
    name, key, *rest = generator.get_state()
    return name, key.tolist(), *rest


def refill(thing: Any, contents: Any) -> None:
    """Make an object hold what `contents_of` gave."""
    if isinstance(thing, np.ndarray):
        # A read-only view follows its base.
        if thing.flags.writeable:
            thing[...] = contents
    elif isinstance(thing, np.random.Generator):
        thing.bit_generator.state = _random_state(contents)
    elif isinstance(thing, np.random.RandomState):
        thing.set_state(_random_state(contents))
    elif isinstance(thing, random.Random):
        thing.setstate(_random_state(contents))
    else:
        thing.clear()
        if isinstance(thing, dict):
            half = len(contents) // 2
            for key, value in zip(contents[:half], contents[half:], strict=True):
                thing[key] = value
        else:
            (thing.update if isinstance(thing, set) else thing.extend)(contents)
