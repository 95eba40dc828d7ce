"""Run `reset` and `step` from any state, along every branch of their random draws."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any

import numpy as np

from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.chance.real_numbers import split_reward
from tabgym.derivation.chance.replay import Shape, shape_of
from tabgym.derivation.chance.tree import Script, Tree
from tabgym.derivation.search.graph import Mask, numbered
from tabgym.derivation.search.limits import Timer
from tabgym.derivation.search.results import MaskReader, copy_of, key_of, revealed
from tabgym.derivation.state.freezing import (
    ANY,
    END,
    MIDWAY,
    RESET,
    STEP,
    Freezer,
    Frozen,
    imprint,
    is_bare,
)
from tabgym.derivation.state.namespaces import Slot
from tabgym.derivation.state.rig import Rig
from tabgym.derivation.state.roles import Restart, Roles
from tabgym.derivation.state.stand_ins import FOREVER, Matters
from tabgym.derivation.state.subject import with_originals
from tabgym.derivation.state.thawing import Thawer
from tabgym.derivation.state.watch import Watch
from tabgym.errors import NoModelError
from tabgym.spaces import MAX_PAIRS, index_of
from tabgym.spaces.index import has_at_most
from tabgym.support.env_forms import checked_reset

# One way that a call went: its node, the mean and deviation of its reward, terminated, truncated.
Result = tuple[int, float, float, bool, bool]
# A state, an observation's key, that observation, a mask, and about how many values they hold.
Node = tuple[Frozen, Hashable, Any, Mask, int]


class Stepper:
    """Runs the environment for one `Search`.

    Args:
        rig: The environment, which already has the brancher's generators.
        roles: What each field is taken for.
        brancher: Explores one call.
        timer: Keeps the time limit.

    Attributes:
        nodes: Where its runs have led, by its own numbers.
        shapes: The shapes of its trees, by its own numbers.
        runs: The number of calls of `reset` and `step` so far.
    """

    def __init__(self, rig: Rig, roles: Roles, brancher: Brancher, timer: Timer) -> None:
        self._rig, self._roles, self._brancher, self._timer = rig, roles, brancher, timer
        layers = rig.subject.layers
        self._env, self._time, self._author = layers[0], roles.time, with_originals(layers)[-1]
        self.actions = index_of(self._env.action_space)
        self.shows_endings = has_at_most(
            rig.subject.observation_space, MAX_PAIRS // self.actions.size
        )
        self._mask_in = MaskReader(layers, self.actions)
        self._freezer = Freezer(rig.heap, roles, rig.streams)
        self._thawer = Thawer(rig.heap, roles, rig.streams)
        self._watch = Watch(rig.heap, rig.locks_arrays)
        self.nodes: list[Node] = []
        self.shapes: list[Shape] = []
        self._node_numbers: dict[Hashable, int] = {}
        self._shape_numbers: dict[Shape, int] = {}
        self._recent: dict[int, tuple[list[Script], int]] = {}
        self._glanced: dict[bytes | None, int] = {}
        self.runs = 0
        self._from: Frozen | None = None
        self._restore: Callable[[], Any] = bool
        self._action: Any = None

    @contextmanager
    def running(self) -> Iterator[Frozen]:
        """Watch all that is taken for constant, and give the state that the environment is in."""
        origin = self._freezer.freeze(ANY)
        self._glance = self._freezer.glance()
        with self._watch.watching():
            yield origin

    def step(self, state: Frozen, action: int, step: int) -> tuple[int, list[Result], int]:
        """The shape and results of an action at a step, and the step from which they may differ."""
        self._prepare(state, action, step)
        scripts, shape = self._recent.get(action) or ([], 0)
        if not (results := self._brancher.retrace(scripts, self._step)):
            tree = self._brancher.explore(self._step, self._snapshot)
            shape, results = self.read(tree)
            self._recent[action] = tree.scripts if tree.is_scripted else [], shape
        return shape, results, self._time.until

    def try_out(self, state: Frozen, action: int) -> None:
        """Take one way of an action, to see whether the roles hold."""
        self._prepare(state, action, 0)
        self._brancher.explore(self._step, self._snapshot, 1)

    def reset(
        self, state: Frozen, most_leaves: float = math.inf, without: Sequence[Slot] = ()
    ) -> Tree:
        """Explore `reset` from a state without some slots. Give up if time is sure to run out."""
        self._prepare_reset(state, without)
        began, first = monotonic(), self.runs

        def reset() -> Result:
            result = self._reset()
            if not (done := self.runs - first) % 32:
                self._timer.require_time_for(
                    began, done, self._brancher.paths_left(), "ways to reset"
                )
            return result

        return self._brancher.explore(reset, self._snapshot, most_leaves)

    def reset_along(self, state: Frozen, script: Script) -> list[Result] | None:
        """The result of one way of `reset` from a state, unless it draws otherwise."""
        self._prepare_reset(state, ())
        return self._brancher.retrace([script], self._reset)

    def require_no_change(self) -> None:
        """Raise Restart if anything has changed that is not taken for state."""
        if self._rig.absorb_changes():
            raise Restart
        self._watch.settle()

    def _prepare_reset(self, state: Frozen, without: Sequence[Slot]) -> None:
        restore = self._thawer.restorer(state, is_resetting=True)

        def restore_without() -> None:
            restore()
            for space, name, _ in without:
                space.pop(name, None)

        self._from, self._restore = None, restore_without
        self._time.now, self._time.until = 0, FOREVER

    def _prepare(self, state: Frozen, action: int, step: int) -> None:
        if state is not self._from:
            self._from, self._restore = state, self._thawer.restorer(state)
        self._action = self.actions.decode(action)
        self._time.now, self._time.until = step, FOREVER

    def read(self, tree: Tree) -> tuple[int, list[Result]]:
        """A tree's shape and results."""
        shape = shape_of(tree)
        number = numbered(shape, self._shape_numbers, self.shapes, shape)
        return number, [leaf.result for leaf in tree.leaves]

    def _reset(self) -> Result:
        self._restore()
        observation, info = checked_reset(self._rig.subject.reset())
        if type(getattr(self._author, "_np_random", None)) is np.random.Generator:
            raise NoModelError(
                "reset seeds np_random itself, which makes every episode the same; "
                "pass on only the seed that it is given, with super().reset(seed=seed)"
            )
        return (
            self._node(RESET, observation, self._mask_in(observation, info)),
            0.0,
            0.0,
            False,
            False,
        )

    def _step(self) -> Result:
        self._restore()
        observation, reward, terminated, truncated, info = self._env.step(
            self._action if type(self._action) is int else copy_of(self._action)
        )
        mean, sd = (reward, 0.0) if type(reward) in (float, int) else split_reward(revealed(reward))
        if terminated:
            node = self._node(END, observation if self.shows_endings else None, None)
            return node, mean, sd, True, bool(truncated)
        # The mask is read before the state, as `action_masks` is more of the environment's code.
        has_none = type(info) is dict and not (
            info or self._mask_in.asks or issubclass(type(observation), dict)
        )
        mask = None if has_none else self._mask_in(observation, info)
        if truncated:
            return self._node(END, observation, mask), mean, sd, False, True
        return self._node(STEP, observation, mask), mean, sd, False, False

    def _node(self, moment: int, observation: Any, mask: Mask) -> int:
        """The number of the node that a run has left the environment in."""
        self.runs = runs = self.runs + 1
        if not runs & 31:
            self._timer.check()
        if not self._watch.is_quiet():
            self.require_no_change()
        if self._roles.noticed:
            raise Matters(self._roles.noticed[0])
        if self._glance is None or moment == RESET:
            return self._number_of(moment, observation, mask)
        try:
            shown = observation
            if type(observation) is np.ndarray and not observation.dtype.hasobject:
                shown = observation.dtype.char, observation.shape, observation.tobytes().hex()
            seen: Any = self._glance(), shown, mask
        except KeyError:
            seen = (...,)
        if (number := self._glanced.get(mark := imprint(seen))) is None:
            number = self._number_of(moment, observation, mask)
            if is_bare(seen):
                self._glanced[mark] = number
            else:
                self._glance = None
        return number

    def _number_of(self, moment: int, observation: Any, mask: Mask) -> int:
        shown = observation if type(observation) is int else key_of(observation)
        key = self._freezer.freeze(moment), shown, mask
        if (number := self._node_numbers.get(key)) is None:
            number = self._node_numbers[key] = len(self.nodes)
            kept = copy_of(observation)
            size = self._freezer.size + len(key[0]) + getattr(kept, "nbytes", 0) // 16
            self.nodes.append((key[0], shown, kept, mask, size))
        return number

    def _snapshot(self) -> Frozen:
        return self._freezer.freeze(MIDWAY)
