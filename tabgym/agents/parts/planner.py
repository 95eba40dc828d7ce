"""Dynamic programming over the states that an agent has seen, by a backup that the agent gives."""

import math
from collections.abc import Callable

import numpy as np

from tabgym.agents.parts.initial_values import filled
from tabgym.agents.parts.masks import Masks
from tabgym.compiler import Compilable, unchecked
from tabgym.support.aliases import Floats, Ints

# Gives Q(state, action, time) from the values of the next states.
Backup = Callable[[int, int, int, Floats], float]
MAX_VALUES = 50_000_000
# About how many sweeps `settle` takes, which tells `run_kernel` when compiling will pay.
USUAL_SWEEPS = 20


@unchecked
class Planner(Compilable):
    """Q(s, a, t), and the ways to work it out. Without a horizon, t is always 0.

    Attributes:
        v: The state values that the next backup looks ahead to.
        gain: By average reward, what a backup subtracts to keep the values from drifting.
        states: The states that sweeps visit, in the order that they were included.
    """

    per_state = ("q", "v", "states", "is_included")
    saved_state = (*per_state, "n_included", "gain")
    fixed = ("n_actions",)

    def __init__(self, n_states: int, n_actions: int, times: int = 1, initial: float = 0.0) -> None:
        if times > 1 and n_states * n_actions * times > MAX_VALUES:
            raise ValueError(
                f"{n_states:,} states x {n_actions:,} actions x {times:,} time steps is past the "
                f"limit of {MAX_VALUES:,} values: shorten the horizon, or leave it out"
            )
        self.q, self.v = filled(initial, (n_states, n_actions, times)), filled(initial, (n_states,))
        self.states, self.is_included = np.zeros(n_states, np.int64), np.zeros(n_states, bool)
        self.n_actions, self.n_included, self.gain = n_actions, 0, 0.0

    def include(self, state: int) -> bool:
        """Have sweeps visit a state from now on. Return whether it is new to them."""
        if self.is_included[state]:
            return False
        self.is_included[state], self.states[self.n_included] = True, state
        self.n_included += 1
        return True

    def included(self) -> Ints:
        """The states that sweeps visit."""
        return self.states[: self.n_included]

    def best_value(self, masks: Masks, state: int, time: int) -> float:
        """max Q(s, ·, t) over the legal actions, which is 0 at the horizon."""
        if time == self.q.shape[2]:
            return 0.0
        return masks.largest(self.q[:, :, time], state)

    def best_action(self, masks: Masks, state: int, time: int, rng: np.random.Generator) -> int:
        """A legal action of the highest value, drawn uniformly from those that tie."""
        return masks.best_action(self.q[:, :, time], state, rng)

    def update(self, masks: Masks, backup: Backup, state: int) -> None:
        """Back up one state's actions, with no `gain`, and let later backups see its new value."""
        # Not `back_up`, whose subtraction of the gain would slow `settle` by a tenth.
        q, v = self.q[:, :, 0], self.v
        for action in range(self.n_actions):
            q[state, action] = backup(state, action, 0, v)
        v[state] = masks.largest(q, state)

    def settle(self, masks: Masks, backup: Backup, tolerance: float, negligible: float) -> None:
        """Update in place until no value moves by `tolerance` of its size, or of `negligible`."""
        is_moving = True
        while is_moving:
            is_moving = False
            # The states found last tend to lie furthest on, so their values are needed first.
            for place in range(self.n_included - 1, -1, -1):
                state = self.states[place]
                old = self.v[state]
                self.update(masks, backup, state)
                if abs(self.v[state] - old) > tolerance * max(abs(old), negligible):
                    is_moving = True

    def induct(self, masks: Masks, backup: Backup) -> None:
        """Backward induction, from the last time step to the first."""
        for time in range(self.q.shape[2] - 1, -1, -1):
            for state in self.included():
                self.v[state] = self.best_value(masks, state, time + 1)
            for state in self.included():
                self.back_up(backup, state, time)

    def sweep(self, masks: Masks, backup: Backup, is_average: bool) -> float:
        """A sweep of value iteration. Return the largest change, or by average reward the span."""
        for state in self.included():
            self.back_up(backup, state, 0)
        least, most = math.inf, -math.inf
        for state in self.included():
            change = self.best_value(masks, state, 0) - self.v[state]
            least, most = min(least, change), max(most, change)
            # By average reward, whole steps could go round a periodic chain for ever.
            self.v[state] += change / 2 if is_average else change
        if is_average:
            self.gain += (least + most) / 2
            return most - least
        return max(most, -least)

    def back_up(self, backup: Backup, state: int, time: int) -> None:
        """Work out Q(s, ·, t) again."""
        for action in range(self.n_actions):
            self.q[state, action, time] = backup(state, action, time, self.v) - self.gain
