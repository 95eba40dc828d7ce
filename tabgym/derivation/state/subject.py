"""The environment that a model is derived of, and what its user has said about it."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tabgym.support.aliases import Space


class Subject(NamedTuple):
    """What a model is derived of.

    Attributes:
        layers: The wrappers that may change the dynamics, outermost first, then the environment.
        options: What `reset` is given.
        obeys_masks: Whether an action that its mask forbids is not legal.
        observation_space: That of the outermost wrapper, which may not be among the layers.
        records: The names of the fields that are said to affect nothing.
        trust: The packages whose native code is said to be pure.
        modules: The user's modules that it has been seen to import while it runs.
    """

    layers: Sequence[Any]
    options: dict[str, Any] | None
    obeys_masks: bool
    observation_space: Space
    records: tuple[str, ...] = ()
    trust: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()

    def reset(self) -> Any:
        """Begin an episode."""
        if self.options is None:
            return self.layers[0].reset()
        return self.layers[0].reset(options=copy.deepcopy(self.options))

    def edits(self) -> dict[int, dict[str, Any]]:
        """By id, the attributes that make each layer of a copy call the next, with no window."""
        edits = {id(outer): {"env": inner} for outer, inner in pairwise(self.layers)}
        core = with_originals(self.layers)[-1]
        if getattr(core, "__dict__", {}).get("render_mode") == "human":
            edits[id(core)] = {"render_mode": None}
        return edits


def with_originals(layers: Sequence[Any]) -> list[Any]:
    """Some layers, and those that `adapt` wrapped in the last."""
    return [*layers, *vars(layers[-1]).get("_adapted_layers", ())]
