"""One score over many environments, as Agarwal et al. (2021) recommend."""

from typing import NamedTuple

import numpy as np

from tabgym.support.arrays import Floats

RESAMPLES = 2000


class Anchors(NamedTuple):
    """The scores that count as 0 and 1: one of each, or one of each for every seed.

    Attributes:
        per_step: Whether they are rewards a step, and not returns an episode.
    """

    per_step: bool
    random: list[float]
    optimal: list[float]

    def normalise(self, scores: Floats) -> Floats:
        """Put (configuration, seed) scores on the scale."""
        return np.asarray((scores - self.random) / np.subtract(self.optimal, self.random))


def interquartile_mean(scores: Floats) -> tuple[float, float, float]:
    """The mean of the middle half of (environment, seed) scores, and its 95% interval.

    The bootstrap is stratified: it draws seeds again within each environment. Its own seed is
    fixed, so the same scores always give the same interval.
    """
    from scipy.stats import trim_mean

    middle = float(trim_mean(scores.ravel(), 0.25))
    if scores.shape[1] < 2:
        return middle, np.nan, np.nan
    rng, rows = np.random.default_rng(0), np.arange(len(scores))[:, None]
    means: list[float] = []
    at_once = max(1, min(RESAMPLES, 1_000_000 // scores.size))
    while len(means) < RESAMPLES:
        drawn = scores[rows, rng.integers(scores.shape[1], size=(at_once, *scores.shape))]
        means.extend(trim_mean(drawn.reshape(at_once, -1), 0.25, axis=1))
    low, high = np.quantile(means, [0.025, 0.975])
    return middle, float(low), float(high)
