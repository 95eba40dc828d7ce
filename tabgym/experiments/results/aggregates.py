"""One score over many environments, as Agarwal et al. (2021) recommend."""

from typing import Any, NamedTuple

import numpy as np

from tabgym.support import checks
from tabgym.support.aliases import Floats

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


def normalised_scores(part: Any, last: int | None, anchors: Anchors | None) -> Floats:
    """The scores of the results on one environment, on the scale of these anchors or its own."""
    if not (anchors := anchors or part.anchors):
        raise ValueError(
            f"scores on {part.env} cannot be normalised ({part.why_no_anchors}): give "
            f"aggregate the returns to count as 0 and 1, as anchors={{{part.env!r}: (0, 1)}}"
        )
    if not anchors.per_step:
        return anchors.normalise(part.scores("return", last))
    if part.unit == "episode":
        return anchors.normalise(part.scores("return", last) / part.scores("length", last))
    earned, steps = part.scores("reward"), part.checkpoints[-1]
    if last is not None and checks.integer("last", last, 1) < len(part.checkpoints):
        earned = earned - part.values("reward")[..., -1 - last]
        steps -= part.checkpoints[-1 - last]
    return anchors.normalise(earned / steps)
