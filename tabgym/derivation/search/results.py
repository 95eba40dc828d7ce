"""Read what `reset` and `step` return, as values that can be compared and kept."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabgym.derivation.chance.global_sources import is_symbolic
from tabgym.derivation.search.graph import Mask
from tabgym.derivation.state.object_types import is_plain
from tabgym.derivation.state.stand_ins import Clock, Unread
from tabgym.spaces import Index
from tabgym.spaces.masks import mask_reader, masking_layer
from tabgym.spaces.observations import copied, plain

_INTEGERS = {int, np.int64}


def revealed(value: Any) -> Any:
    """The number that a stand-in stands for. Any other value is returned as it is."""
    if type(value) is Unread:
        value._matters()
    return value.value() if type(value) is Clock else value


def copy_of(observation: Any) -> Any:
    """An observation with no stand-ins, which the environment cannot overwrite."""
    return copied(observation, _copy_of_part)


def _copy_of_part(part: Any) -> Any:
    if is_symbolic(part):
        return float(part)
    if type(part) in (Clock, Unread):
        return revealed(part)
    plain(part)  # This refuses objects that refer to each other.
    cls: Any = type(part)
    if not (is_plain(cls) and hasattr(part, "__dict__")):
        return copy.deepcopy(part)
    twin = copy.copy(part)
    vars(twin).update(copy_of(vars(part)))
    return twin


def key_of(observation: Any) -> Any:
    """A hashable value that is equal only for equal observations."""
    cls = type(observation)
    if cls in _INTEGERS or cls is str:
        return observation
    if issubclass(cls, np.ndarray) and not observation.dtype.hasobject:
        return observation.dtype, observation.shape, observation.tobytes()
    if issubclass(cls, dict):
        return tuple([(key, key_of(value)) for key, value in observation.items()])
    if issubclass(cls, (tuple, list)):
        if _INTEGERS.issuperset(map(type, observation)):
            return tuple(observation)
        return tuple(map(key_of, observation))
    return plain(copy_of(observation))


class MaskReader:
    """Reads the masks of some layers."""

    def __init__(self, layers: Sequence[Any], actions: Index) -> None:
        self._read, self._actions = mask_reader(layers), actions
        self._known: dict[Any, Mask] = {}
        self.asks = masking_layer(layers) is not None

    def __call__(self, observation: Any, info: Any) -> Mask:
        """Return a flag for each action, or None if there is no mask."""
        if (
            mask := self._read(observation, info if type(info) is dict else revealed(info))
        ) is None:
            return None
        key = key_of(mask := copy_of(mask))
        if key not in self._known:
            self._known[key] = tuple(self._actions.flatten_mask(mask).tolist())
        return self._known[key]
