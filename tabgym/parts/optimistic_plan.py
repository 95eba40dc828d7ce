"""Value iteration on counts, where a pair that is not yet known has a high value."""

import numpy as np

from tabgym.compiler import Compilable, run_kernel, unchecked
from tabgym.parts.counts import Counts
from tabgym.parts.masks import Masks
from tabgym.support.arrays import Bools, Floats, Ints

# About how many sweeps a plan takes, which tells `run_kernel` when compiling will pay.
USUAL_SWEEPS = 20


@unchecked
class OptimisticPlan(Compilable):
    """Action values that lead to the unknown. Sweeps visit only the states with a known pair.

    Args:
        unknown_value: The value of a pair until `know` is called for it.
        tolerance: Sweeps stop once no value moves by more than this share of its size.

    Attributes:
        at_end: What an ending is worth.
    """

    per_state = ("q", "v", "reward", "known", "states")
    saved_state = (*per_state, "n_known_states", "unknown_value", "at_end")
    fixed = ("n_actions",)

    def __init__(
        self, n_states: int, n_actions: int, unknown_value: float, tolerance: float
    ) -> None:
        self.n_actions, self.unknown_value, self.tolerance = n_actions, unknown_value, tolerance
        self.q: Floats = np.full((n_states, n_actions), unknown_value)
        self.v: Floats = np.full(n_states, unknown_value)
        self.reward: Floats = np.zeros((n_states, n_actions))
        self.known: Bools = np.zeros((n_states, n_actions), bool)
        self.states: Ints = np.zeros(n_states, np.int64)
        self.n_known_states, self.at_end = 0, 0.0

    def know(self, state: int, action: int, reward: float) -> None:
        """From now on, value this pair by this reward and by what has followed it."""
        if not self.known[state, action] and not self.known[state].any():
            self.states[self.n_known_states] = state
            self.n_known_states += 1
        self.known[state, action], self.reward[state, action] = True, reward

    def value_unknown_at(self, value: float) -> None:
        """Change what the unknown pairs are worth. The others follow at the next `solve`."""
        self.unknown_value = value
        for state in range(len(self.v)):
            for action in range(self.n_actions):
                if not self.known[state, action]:
                    self.q[state, action] = self.v[state] = value

    def back_up(self, counts: Counts, masks: Masks, gamma: float, state: int) -> None:
        """Q(s, a) ← R(s, a) + γ Σ P(s′ | s, a) V(s′) for the state's known pairs."""
        for action in range(self.n_actions):
            if self.known[state, action]:
                following = counts.expected(state, action, self.v, self.at_end)
                self.q[state, action] = self.reward[state, action] + gamma * following
        self.v[state] = masks.largest(self.q, state)

    def solve(self, counts: Counts, masks: Masks, gamma: float, negligible: float = 0.0) -> None:
        """Sweep until the values settle, in machine code even if the agent runs in Python.

        A value's size is taken to be at least `negligible`. `gamma` must be below 1.
        """
        work = USUAL_SWEEPS * counts.length
        run_kernel(_sweep_until_settled, self, counts, masks, gamma, negligible, work=work)


@unchecked
def _sweep_until_settled(
    plan: OptimisticPlan, counts: Counts, masks: Masks, gamma: float, negligible: float
) -> None:
    is_moving = True
    while is_moving:
        is_moving = False
        # The states found last tend to lie furthest on, so their values are needed first.
        for place in range(plan.n_known_states - 1, -1, -1):
            state = plan.states[place]
            old = plan.v[state]
            plan.back_up(counts, masks, gamma, state)
            if abs(plan.v[state] - old) > plan.tolerance * max(abs(old), negligible):
                is_moving = True
