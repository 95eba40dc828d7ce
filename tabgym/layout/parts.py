"""Split states into their parts, and arrange the parts in rows, columns and pages."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tabgym.layout.description import NO_STATE, Axis, Layout
from tabgym.spaces.description import bounds
from tabgym.support.aliases import Ints, Space

MOST_PANELS = 3
# Labels that would leave more empty cells than this for each state are listed instead.
MOST_CELLS_A_STATE = 8


class Parts(NamedTuple):
    """The state for each combination of the axes' values, or NO_STATE."""

    axes: list[Axis]
    states: Ints

    @classmethod
    def in_order(cls, *axes: Axis) -> "Parts":
        """States that are numbered with the last part varying fastest."""
        shape = [len(axis.labels) for axis in axes]
        return cls(list(axes), np.arange(math.prod(shape)).reshape(shape))

    def taking(self, axis: int, indices: Sequence[int]) -> "Parts":
        """Keep these values of one part, in this order."""
        name, labels = self.axes[axis]
        axes = self.axes.copy()
        axes[axis] = Axis(name, [labels[index] for index in indices])
        return Parts(axes, self.states.take(indices, axis))

    def arranged(self, actions: Sequence[str], plane: Sequence[int] = (), **on_map: Any) -> Layout:
        """Lay out the two parts in `plane` down and across; by default, the two largest."""
        axes, states = self
        if len(axes) == 1:
            return Layout(states[None, None], None, axes[0], actions)
        down, across = plane or _largest_two(axes)
        sliced = tuple(axis for index, axis in enumerate(axes) if index not in (down, across))
        states = np.moveaxis(states, (down, across), (-2, -1))
        states = states.reshape(-1, *states.shape[-2:])
        columns, panels = axes[across], 1
        if 1 < len(states) <= MOST_PANELS and not on_map:
            panels = len(states)
            spaced = np.pad(states, ((0, 0), (0, 0), (0, 1)), constant_values=NO_STATE)
            states = np.hstack(list(spaced))[None, :, :-1]
            columns = Axis(columns.name, ([*columns.labels, ""] * panels)[:-1])
        return Layout(states, axes[down], columns, actions, sliced, panels, **on_map)


def parts_of_space(space: Space) -> Parts:
    """The parts of a finite space, leaving out those that have only one value."""
    axes = [axis for axis in _axes(space, "") if len(axis.labels) > 1]
    return Parts.in_order(*axes or [Axis("state", range(1))])


def parts_of_labels(labels: Sequence[Any]) -> Parts:
    """Labels that are all tuples of one length are split. Any others are one part."""
    listed = Parts.in_order(Axis("state", labels))
    lengths = {len(label) if isinstance(label, tuple) else 0 for label in labels}
    if len(lengths) > 1 or not 2 <= min(lengths) <= 16:
        return listed
    columns = list(zip(*labels, strict=True))
    numberings = [_distinct(column) for column in columns]
    shape = [len(numbering) for numbering in numberings]
    if math.prod(shape) > MOST_CELLS_A_STATE * len(labels):
        return listed
    names = getattr(labels[0], "_fields", [f"state[{index}]" for index in range(len(shape))])
    states: Ints = np.full(shape, NO_STATE)
    states[tuple(map(_numbered, columns, numberings))] = np.arange(len(labels))
    return Parts([*map(Axis, names, map(tuple, numberings))], states)


def _axes(space: Space, name: str) -> Iterator[Axis]:
    if isinstance(space, spaces.Dict):
        for key, child in space.items():
            yield from _axes(child, f"{name}.{key}" if name else str(key))
    elif isinstance(space, spaces.Tuple):
        for index, child in enumerate(space.spaces):
            yield from _axes(child, f"{name or 'obs'}[{index}]")
    elif isinstance(space, spaces.Discrete):
        yield Axis(name or "state", range(int(space.start), int(space.start) + int(space.n)))
    else:
        low, high = bounds(space)
        for place in np.ndindex(low.shape):
            values = range(int(low[place]), int(high[place]) + 1)
            yield Axis(f"{name or 'obs'}{list(place) or ''}", values)


def _largest_two(axes: Sequence[Axis]) -> list[int]:
    """In their own order, except that a part called x runs across."""
    largest = sorted(range(len(axes)), key=lambda index: -len(axes[index].labels))[:2]
    return sorted(largest, key=lambda index: (axes[index].name.lower() == "x", index))


def _distinct(values: Sequence[Any]) -> dict[Any, int]:
    """Number the values: numbers in order of size, and anything else in the order given."""
    found = list(dict.fromkeys(values))
    with suppress(TypeError):
        found = found if isinstance(found[0], str) else sorted(found)
    return {value: index for index, value in enumerate(found)}


def _numbered(values: Sequence[Any], numbering: dict[Any, int]) -> list[int]:
    return [numbering[value] for value in values]
