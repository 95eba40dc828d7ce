"""What `Simulator` does, for many copies at once, each of which has a generator of its own."""

import math
from collections.abc import Mapping

import numpy as np

from tabgym.mdp.simulator import Simulator
from tabgym.support.aliases import Bools, Floats, Ints

EVERY = slice(None)
# About so many uniform numbers are drawn ahead, for all copies together.
DRAWN_AHEAD = 2**17


class Batch:
    """The copies may follow different models of one shape, whose tables are then joined.

    Attributes:
        states: The state of each copy.
    """

    def __init__(self, simulator: Simulator, count: int) -> None:
        self._model, self._simulators = simulator, [simulator] * count
        self.states, self._clocks = np.zeros((2, count), np.int64)
        self._uniforms = _Uniforms(count)
        self.follow({})

    def follow(self, simulators: Mapping[int, Simulator]) -> None:
        """Give these copies other models."""
        for copy, simulator in simulators.items():
            self._simulators[copy] = simulator
        places = {x: place for place, x in enumerate(dict.fromkeys(self._simulators))}
        offsets = np.cumsum([0, *(len(x.running_sum) for x in places)])
        spans = np.concatenate(
            [x.spans.astype(np.int64) + offsets[place] for x, place in places.items()]
        )
        # A state with no action has no outcome. A copy resting there takes any, to no effect.
        self._first = np.minimum(spans[::2], offsets[-1] - 1)
        self._last = np.where(spans[1::2] < offsets[-1], spans[1::2], 0).clip(self._first)
        self._bases = np.array([places[x] for x in self._simulators]) * (
            len(self._model.spans) // 2
        )
        self._rounds = int((self._last - self._first).max()).bit_length()
        self._running_sum, self._next_state, self._reward, self._terminated, self._reward_sd = (
            np.concatenate([getattr(x, name) for x in places], dtype=kind)
            for name, kind in _COLUMNS.items()
        )

    def seed(self, generators: Mapping[int, np.random.Generator]) -> None:
        """Give these copies new generators, and start their clocks again."""
        for copy, rng in generators.items():
            self._uniforms.replace(copy, rng)
            self._clocks[copy] = 0

    def reset(self, copies: Ints, distribution: Floats) -> None:
        """Begin an episode in these copies."""
        starts = np.flatnonzero(distribution)
        self._start(copies, starts, distribution[starts].cumsum(), self._uniforms.next(copies))

    def step(self, actions: Ints, resting: Ints) -> tuple[Floats, Bools]:
        """Give each copy's reward and whether it terminated. Those `resting` are reset instead."""
        model, uniforms = self._model, self._uniforms.next(EVERY)
        rows = pairs = self.states * model.n_actions + actions + self._bases
        if model.switch_offset:
            rows = pairs + model.switch_offset * (self._clocks >= model.switch_at)
            self._clocks += 1
            self._clocks[resting] -= 1
        outcomes = self._first[rows]
        if self._rounds:
            last = self._last[rows]
            for _ in range(self._rounds):  # Bisection, as in `pick`.
                middle = (outcomes + last) >> 1
                is_beyond = (self._running_sum[middle] <= uniforms) & (middle < last)
                outcomes, last = (
                    np.where(is_beyond, middle + 1, outcomes),
                    np.where(is_beyond, last, middle),
                )
        self.states, rewards = self._next_state[outcomes], self._reward[outcomes]
        terminated = self._terminated[outcomes]
        if model.has_noise:
            sd = self._reward_sd[pairs]
            sd[resting] = 0
            noisy = sd.nonzero()[0]
            radius = np.sqrt(-2.0 * np.log(1.0 - self._uniforms.next(noisy)))
            rewards[noisy] += sd[noisy] * (radius * np.cos(math.tau * self._uniforms.next(noisy)))
        if len(resting):
            self._start(resting, model.starts, model.start_sums, uniforms[resting])
            rewards[resting], terminated[resting] = 0.0, False
        return rewards, terminated

    def _start(self, copies: Ints, starts: Ints, running_sum: Floats, uniforms: Floats) -> None:
        self.states[copies] = starts[running_sum[:-1].searchsorted(uniforms, "right")]


_COLUMNS = {
    "running_sum": float,
    "next_state": np.int64,
    "reward": float,
    "terminated": bool,
    "reward_sd": float,
}


class _Uniforms:
    """Each generator's next numbers, drawn ahead in a row of its own."""

    def __init__(self, count: int) -> None:
        self._generators = [np.random.default_rng() for _ in range(count)]
        self._width = int(np.clip(DRAWN_AHEAD // count, 64, 1024))
        self._ends = np.arange(1, count + 1) * self._width
        self._numbers, self._places = np.empty(count * self._width), self._ends.copy()
        self._left = 0  # Every row has at least so many.

    def replace(self, copy: int, rng: np.random.Generator) -> None:
        self._generators[copy], self._places[copy], self._left = rng, self._ends[copy], 0

    def next(self, copies: Ints | slice) -> Floats:
        if not self._left:
            self._top_up()
        found = self._numbers[self._places[copies]]
        self._places[copies] += 1
        self._left -= 1
        return found

    def _top_up(self) -> None:
        numbers, width = self._numbers, self._width
        for rng, place, end in zip(
            self._generators, self._places.tolist(), self._ends.tolist(), strict=True
        ):
            middle = end - width + end - place
            numbers[end - width : middle] = numbers[place:end]
            rng.random(out=numbers[middle:end])
        self._places, self._left = self._ends - width, width
