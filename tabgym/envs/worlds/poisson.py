"""Counts of customers."""

import math

import numpy as np

from tabgym.support.aliases import Floats


def poisson(mean: float, most: int) -> Floats:
    """The probabilities of 0 to `most`, the last including everything above it."""
    if mean == 0:
        return np.eye(1, most + 1).ravel()
    head = [math.exp(n * math.log(mean) - mean - math.lgamma(n + 1)) for n in range(most)]
    return np.array([*head, max(0.0, 1 - math.fsum(head))])


def capped(distribution: Floats, most: int) -> Floats:
    """The distribution of min(X, most)."""
    counts = np.minimum(np.arange(len(distribution)), most)
    return np.asarray(np.bincount(counts, distribution, most + 1), float)
