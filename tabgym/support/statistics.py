"""Means and 95% confidence intervals, over runs that may arrive a batch at a time."""

import numpy as np

from tabgym.support.aliases import Array, Floats


class Moments:
    """Running sums for each column, skipping NaN.

    Rows are added strictly one after another, so how they were batched cannot change a bit.
    """

    def __init__(self, sums: Floats | None = None) -> None:
        # The rows are the count, an origin, and the sums of the differences from that origin and of
        # their squares. The origin is the first value, which keeps the sums small and precise.
        self.sums = np.zeros((4, 0)) if sums is None else sums

    @classmethod
    def of(cls, rows: Floats) -> "Moments":
        """The moments of these rows alone."""
        moments = cls()
        moments.add(rows)
        return moments

    def add(self, rows: Floats) -> None:
        """Take in more runs, a row for each."""
        width = rows.shape[1]
        if width > self.sums.shape[1]:
            self.sums = np.pad(self.sums, ((0, 0), (0, width - self.sums.shape[1])))
        count, origin, total, squares = self.sums[:, :width]
        missing = np.isnan(rows)
        first = rows[missing.argmin(axis=0), np.arange(width)]
        origin[count == 0] = np.where(np.isfinite(first), first, 0)[count == 0]
        shifted = np.where(missing, 0, rows - origin)
        count += len(rows) - missing.sum(axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            for sums, terms in ((squares, shifted**2), (total, shifted)):
                terms[0] += sums
                sums[:] = _running_total(terms)

    def interval(self) -> tuple[Floats, Floats, Floats]:
        """The mean, and the ends of Student's interval, which are NaN for a single run."""
        from scipy.special import stdtrit

        count, origin, total, squares = self.sums
        with np.errstate(all="ignore"):
            mean = origin + total / count
            variance = np.maximum(squares - total**2 / count, 0) / (count - 1)
            half = stdtrit(count - 1, 0.975) * np.sqrt(variance / count)
            return mean, mean - half, mean + half


def _running_total(rows: Floats) -> Floats:
    """The rows added in order. NumPy sums in pairs only along an axis that is packed in memory."""
    if rows.shape[1] > 1 and rows.flags.c_contiguous:
        return np.asarray(rows.sum(axis=0, initial=-0.0))
    return np.asarray(rows.cumsum(axis=0)[-1])


def row_means(rows: Floats, last: int | None = None) -> Floats:
    """The mean of the values in each row, or of the `last` few before its padding of NaN."""
    present: Array = ~np.isnan(rows)
    if last is not None:
        present &= present[..., ::-1].cumsum(axis=-1)[..., ::-1] <= last
    if not rows.shape[-1]:
        return np.full(rows.shape[:-1], np.nan)
    with np.errstate(all="ignore"):
        # A running sum, because the pairwise one would depend on the amount of padding.
        totals = np.where(present, rows, 0).cumsum(axis=-1)[..., -1]
        return np.asarray(totals / present.sum(axis=-1))
