"""Pickles between processes that have the same list of objects, which go by their places in it."""

import io
import pickle
from collections.abc import Sequence
from typing import Any


def _shared_object(place: int) -> Any:
    raise NotImplementedError  # Its name stands for the reader's own list.


class References:
    """One side of such an exchange."""

    def __init__(self, shared: Sequence[Any]) -> None:
        places = {id(thing): place for place, thing in enumerate(shared)}

        class Writer(pickle.Pickler):
            def reducer_override(self, thing: Any) -> Any:
                place = places.get(id(thing))
                return NotImplemented if place is None else (_shared_object, (place,))

        class Reader(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                is_shared = name == _shared_object.__name__
                return shared.__getitem__ if is_shared else super().find_class(module, name)

        self._writer, self._reader = Writer, Reader

    def dumps(self, value: Any) -> bytes:
        """Pickle a value."""
        self._writer(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        """Unpickle what the other side has written."""
        return self._reader(io.BytesIO(data)).load()
