"""What an exploring agent seeks: a discounted return, one within a horizon, or the average."""

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.support import checks


@unchecked
class Objective(Compilable):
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
