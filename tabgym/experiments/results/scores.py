"""The kinds of metric, and the one number that each run scores."""

from typing import NamedTuple

from tabgym.support.aliases import Floats
from tabgym.support.statistics import row_means

PER_EPISODE, CUMULATIVE = ("return", "length"), ("reward", "regret")
LOWER_IS_BETTER = ("length", "gap", "value_error", "regret")

# A keyword that is named like one of these columns gets a prefix in tables.
COLUMNS = ("episode", "step", "runs", "failed", "mean", "ci_low", "ci_high", "iqm", "unscored")


class Failure(NamedTuple):
    """A run that raised: the index of its configuration, its seed and the error's text."""

    configuration: int
    seed: int
    error: str


def score_of(metric: str, rows: Floats, last: int | None = None) -> Floats:
    """One number for each run: the end of a cumulative curve, or the mean of any other."""
    return rows[..., -1] if metric in CUMULATIVE else row_means(rows, last)
