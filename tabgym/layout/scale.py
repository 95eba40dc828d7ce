"""The one colour scale: orange below zero, neutral at zero and blue above.

People with any common kind of colour blindness can tell those hues apart, and every shade is light
enough for dark text.
"""

from dataclasses import dataclass

import numpy as np

from tabgym.support.aliases import Array, Floats

LOWEST, NEUTRAL, HIGHEST = (232, 122, 30), (250, 250, 250), (66, 146, 220)
RAMP = np.stack(
    [
        np.interp(np.arange(255), (0, 127, 254), stops)
        for stops in zip(LOWEST, NEUTRAL, HIGHEST, strict=True)
    ],
    axis=1,
).astype(np.uint8)
# The palest shade for values that all lie far from zero, so that they still show their differences.
PALEST = 0.15


@dataclass(frozen=True)
class Scale:
    """Colours for the values from `low` to `high`.

    Attributes:
        is_clipped: Whether some values lie below `low`.
        is_logarithmic: Whether the values are counts, which are shaded by their logarithm.
    """

    low: float
    high: float
    is_clipped: bool = False
    is_logarithmic: bool = False

    @classmethod
    def of(cls, values: Array) -> "Scale":
        """The scale that covers the finite values."""
        finite = values[np.isfinite(values)]
        return cls(float(finite.min()), float(finite.max())) if finite.size else cls(0, 0)

    @classmethod
    def without_outliers(cls, values: Array) -> "Scale":
        """A scale on which a few ruinous actions do not flatten the rest."""
        whole, finite = cls.of(values), values[np.isfinite(values)]
        if not finite.size:
            return whole
        decile = float(np.partition(finite, len(finite) // 10)[len(finite) // 10])
        low = decile - (whole.high - decile) / 2
        return cls(low, whole.high, True) if whole.low < low < min(0, whole.high) else whole

    def colours(self, values: Array) -> Array:
        """The colour of each value, with a last axis of red, green and blue. NaN is neutral."""
        strength = np.nan_to_num(self._strength(np.clip(values, self.low, self.high)))
        return np.asarray(RAMP[np.rint(127 + 127 * strength).astype(int)])

    def ramp(self) -> Array:
        """The colours from `low` to `high`, for a legend."""
        if self.is_logarithmic:
            return self.colours(np.expm1(np.linspace(0, np.log1p(self.high), len(RAMP))))
        return self.colours(np.linspace(self.low, self.high, len(RAMP)))

    def _strength(self, values: Floats) -> Floats:
        """From −1 to 1, and 0 only at zero."""
        if self.is_logarithmic:
            return np.asarray(np.log1p(values) / np.log1p(max(self.high, 1)))
        nearest, farthest = sorted((abs(self.low), abs(self.high)))
        is_one_sided = self.low > 0 or self.high < 0
        if is_one_sided and PALEST * farthest < nearest < (1 - 1e-9) * farthest:
            return np.sign(values) * np.interp(np.abs(values), (nearest, farthest), (PALEST, 1))
        return values / (farthest or 1)
