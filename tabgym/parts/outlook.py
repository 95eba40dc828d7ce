"""How far ahead an agent looks, and its action values for each time step."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.parts.masks import Masks
from tabgym.support import checks
from tabgym.support.arrays import Floats

MAX_VALUES = 50_000_000


@unchecked
class Outlook(Compilable):
    """A discount and an optional horizon. `average` has neither.

    Attributes:
        times: How many time steps it tells apart, which is 1 without a horizon.
        effective_horizon: H: the horizon, or else 1 / (1 − γ).
    """

    fixed = ("is_timed", "is_average")

    def __init__(self, gamma: float | None, horizon: int | None, average: bool = False) -> None:
        self.is_timed, self.is_average = horizon is not None, average
        self.times = 1 if horizon is None else checks.integer("horizon", horizon, 1, 10**6)
        default = 1.0 if self.is_timed or average else 0.99
        self.discount = default if gamma is None else checks.number("gamma", gamma, 0, 1)
        if self.is_timed or average:
            self.effective_horizon = float(self.times)
            self._weights = np.cumsum(self.discount ** np.arange(self.times))[::-1].copy()
        elif self.discount == 1:
            raise ValueError(
                "at gamma=1 nothing bounds the value of an untried action: give a horizon, or a "
                "gamma below 1"
            )
        else:
            self.effective_horizon = 1 / (1 - self.discount)
            self._weights = np.array([self.effective_horizon])

    def total(self, reward: float, time: int) -> float:
        """What this reward on every step is worth from `time` on."""
        return float(reward * self._weights[time])


@unchecked
class TimedValues(Compilable):
    """Q(s, a, t), and the working values of whatever plans it.

    Attributes:
        v: The state values that the next backup looks ahead to.
        gain: By average reward, what a backup subtracts to keep the values from drifting.
    """

    per_state = ("q", "v")
    saved_state = ("q", "v", "gain")

    def __init__(self, n_states: int, n_actions: int, times: int) -> None:
        if n_states * n_actions * times > MAX_VALUES:
            raise ValueError(
                f"{n_states:,} states x {n_actions:,} actions x {times:,} time steps is past the "
                f"limit of {MAX_VALUES:,} values: shorten the horizon, or leave it out"
            )
        self.q: Floats = np.zeros((n_states, n_actions, times))
        self.v: Floats = np.zeros(n_states)
        self.gain = 0.0

    def best_value(self, masks: Masks, state: int, time: int) -> float:
        """max Q(s, ·, t) over the legal actions, which is 0 at the horizon."""
        if time == self.q.shape[2]:
            return 0.0
        return masks.largest(self.q[:, :, time], state)

    def best_action(self, masks: Masks, state: int, time: int, rng: np.random.Generator) -> int:
        """A legal action of the highest value, drawn uniformly from those that tie."""
        return masks.best_action(self.q[:, :, time], state, rng)
