"""Action values in the forms that people keep them, and the policy that is greedy in them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from tabgym.policies.base import Choice, Policy
from tabgym.policies.scene import Scene
from tabgym.policies.tables import normalised
from tabgym.spaces.listed import spelled_by
from tabgym.support.aliases import Floats
from tabgym.support.user_code import class_names

# Gives the index of a state or an action, if it is one.
Finder = Callable[[Any], int | None]


@dataclass(frozen=True, eq=False, repr=False)
class Greedy:
    """What `greedy` returns. `q` is the table that it was given, and is read at each use."""

    q: Any


def greedy(q: Any) -> Greedy:
    """Return the policy that takes the legal action of highest value. Ties share equally.

    Args:
        q: Action values by observation, as a learner keeps them. That is an array or a list with a
            row for each observation, an array with an axis for each part of it and one for the
            action, a dict from observations to rows or to dicts by action, or a dict from pairs
            (observation, action). What is missing has the dict's default, or is never preferred.
            A DataFrame is like a dict of its rows. Keys that fit only as labels are read as those.
    """
    if not _is_table(q):
        raise TypeError(f"q must be an array, a list or a dict of action values, not {q!r}")
    return Greedy(q)


def _is_table(q: Any) -> bool:
    return isinstance(q, (np.ndarray, list, tuple, Mapping)) or "DataFrame" in class_names(q)


class GreedyPolicy(Policy):
    """`Greedy` on a problem."""

    reads_masks = True

    def __init__(self, q: Any, scene: Scene) -> None:
        is_flat = isinstance(q, (np.ndarray, list, tuple)) and np.ndim(q) == 2
        super().__init__(scene.numbered(len(q) if is_flat else None))
        self.q = action_values(q, self.scene)

    def choose(self, obs: Any, mask: Any, time: int) -> Choice:
        q, allowed = self.q[self.scene.states.encode(obs)], self.scene.allowed_by(mask)
        return np.asarray(_best(q[None], True if allowed is None else allowed)[0])

    def read(self, time: int) -> Floats:
        scene = self.scene
        return _best(self.q[scene.observed], scene.legal if scene.use_mask else scene.live[:, None])


def _best(q: Floats, legal: Any) -> Floats:
    q = np.where(legal & ~np.isnan(q), q, -np.inf)
    return normalised(legal & (q == q.max(axis=1, keepdims=True)))


def action_values(q: Any, scene: Scene) -> Floats:
    """Return a table in any of those forms by index, with NaN for what it lacks."""
    shape = scene.states.size, scene.actions.size
    if "DataFrame" in class_names(q):
        return _from_dict(q.to_dict("index"), scene)
    if isinstance(q, Mapping):
        return _from_dict(q, scene)
    if isinstance(q, (list, tuple)) and q and isinstance(q[0], Mapping):
        return _from_dict(
            {scene.states.decode(i): row for i, row in enumerate(q[: shape[0]])}, scene
        )
    table = np.asarray(q)
    shapes = shape, (len(scene.observed), shape[1]), (*_sizes(scene.observation_space), shape[1])
    if table.dtype.kind not in "iuf" or table.shape not in shapes:
        raise ValueError(
            f"q must hold numbers in the shape {shape}, not {table.dtype} in {table.shape}"
        )
    return table.reshape(-1, shape[1])[: shape[0]].astype(float, copy=False)


def _sizes(space: Any) -> list[int]:
    """The number of values of each part of a space."""
    if isinstance(space, spaces.Tuple):
        return [size for part in space for size in _sizes(part)]
    return list(np.ravel(getattr(space, "nvec", getattr(space, "n", 0))))


def _from_dict(q: Mapping[Any, Any], scene: Scene) -> Floats:
    if not (scene.names_states or scene.names_actions):
        return _filled(q, scene, scene.index_of_state, scene.index_of_action)
    with suppress(ValueError):
        return _filled(q, scene, scene.index_of_state, scene.index_of_action)
    return _filled(q, scene, scene.find_state, scene.find_action)


def _filled(q: Mapping[Any, Any], scene: Scene, find_state: Finder, find_action: Finder) -> Floats:
    def column(action: Any) -> int:
        if (found := find_action(action)) is None:
            raise ValueError(f"q has a value for {action!r}, which is no action")
        return found

    def row(entry: Any) -> Floats:
        size = scene.actions.size
        if not isinstance(entry, Mapping):
            if np.shape(entry) not in ((), (size,)):
                raise ValueError(f"a row of q needs {size} values, not {entry!r}")
            return np.asarray(entry, float)
        values = np.full(size, _default_of(entry), float)
        values[list(map(column, entry))] = list(entry.values())
        return values

    table, strays = np.full((scene.states.size, scene.actions.size), np.nan), []
    if (default := _default_of(q)) is not None:
        table[:] = row(default)
    for key, entry in q.items():
        is_pair = isinstance(entry, Real)
        if is_pair and not (isinstance(key, tuple) and len(key) == 2):
            raise ValueError(f"q has one number for {key!r}, which is no (observation, action)")
        if (state := find_state(_unspelled(key[0] if is_pair else key, find_state))) is None:
            strays.append(key)
        elif is_pair:
            table[state, column(key[1])] = entry
        else:
            table[state] = row(entry)
    # An episode's last observation may be anything, but not on a model with labels.
    if strays and (scene.names_states or len(strays) == len(q)):
        raise ValueError(f"q has the key {strays[0]!r}, which is no state or observation")
    return table


def _unspelled(key: Any, find: Finder) -> Any:
    """People key their tables by `str(obs)`, and so does JSON."""
    if not isinstance(key, str) or find(key) is not None:
        return key
    return int(key) if key.removeprefix("-").isdecimal() else spelled_by(key)


def _default_of(table: Any) -> Any:
    if isinstance(table, defaultdict) and table.default_factory:
        return table.default_factory()
    return 0 if isinstance(table, Counter) else None


def tables_in(
    agent: Any, scene: Scene, is_wanted: Callable[[str], bool], by_action: bool = False
) -> Iterator[tuple[str, Floats]]:
    """Each attribute of someone's agent that could be its action values, with its name.

    Arrays are taken to have a row for each action, and not for each state, if `by_action`.
    """
    for name in dir(agent):
        if name.startswith("__") or not is_wanted(name):
            continue
        try:
            held = getattr(agent, name).T if by_action else getattr(agent, name)
            table = action_values(held, scene) if _is_table(held) else None
        except Exception:  # A property may raise anything.
            continue
        if table is not None:
            yield name, table


def is_named_for_values(name: str) -> bool:
    """Whether people give this name to their action values, as they do `Q` or `q_table`."""
    words = name.lower().strip("_").replace("_", "")
    return words in ("q", "qs", "qtable", "qvalues", "qvals", "qvalue", "qsa", "actionvalues")


def own_values(agent: Any, scene: Scene) -> Floats | None:
    """The action values of someone's agent: the table so named, or else its only one."""
    for _, table in tables_in(agent, scene, is_named_for_values):
        return table
    found = [table for _, table in tables_in(agent, scene, bool)]
    return found[0] if len(found) == 1 else None
