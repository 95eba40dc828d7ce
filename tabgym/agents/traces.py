"""Eligibility traces (Sutton & Barto, §12.2 and §12.5), kept only where they are alive."""

from typing import Any

import numpy as np

from tabgym.compiler import Compilable, unchecked
from tabgym.support import checks

KINDS = ("accumulating", "replacing", "true-online")
ACCUMULATING, REPLACING, TRUE_ONLINE = range(3)
# A smaller trace is dropped, so a step costs the same in any size of table.
CUTOFF = 1e-12


@unchecked
class Traces(Compilable):
    """The traces of the entries of a flattened table of values.

    Each trace is stored multiplied by the step size at the time of the visit. For a constant α
    that is the book's algorithm, and for a changing one it is what the forward view asks for.
    """

    per_state = ("keys", "values", "places")

    def __init__(self, size: int, kind: str) -> None:
        self.kind = KINDS.index(checks.choice("trace", kind, KINDS))
        self.length = 0
        self.keys = np.zeros(size, np.int64)
        self.values = np.zeros(size)
        # One more than each key's position, so that 0 can mean "no trace".
        self.places = np.zeros(size, np.int64)
        self.old_value = 0.0

    def update(
        self, table: Any, key: int, target: float, following: float, alpha: float, decay: float
    ) -> None:
        """Mark `key`, credit the TD error to every trace, and let them all decay.

        `following` is the value that `target` bootstrapped from.
        """
        value = table[key]
        error = target - value
        # True online TD(λ) also credits what the last update did to this value.
        drift = value - self.old_value if self.kind == TRUE_ONLINE and self.length else 0.0
        self.old_value = following
        self.mark(key, alpha)
        kept = 0
        for position in range(self.length):
            traced, trace = self.keys[position], self.values[position]
            table[traced] += trace * (error + drift)
            self.places[traced] = 0
            if trace * decay > CUTOFF * alpha:
                self.keys[kept], self.values[kept] = traced, trace * decay
                kept += 1
                self.places[traced] = kept
        self.length = kept
        table[key] -= alpha * drift

    def mark(self, key: int, alpha: float) -> None:
        if self.places[key] == 0:
            self.keys[self.length], self.values[self.length] = key, 0.0
            self.length += 1
            self.places[key] = self.length
        position = self.places[key] - 1
        if self.kind == REPLACING:
            self.values[position] = 0.0
        elif self.kind == TRUE_ONLINE:
            self.values[position] *= 1 - alpha
        self.values[position] += alpha

    def clear(self) -> None:
        for position in range(self.length):
            self.places[self.keys[position]] = 0
        self.length = 0
