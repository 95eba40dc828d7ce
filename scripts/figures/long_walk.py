"""The 1000-state walk as matrices, written without tabgym, for the references of chapter 9."""

import numpy as np

distance = np.abs(np.subtract.outer(np.arange(1000), np.arange(1000)))
P = ((distance >= 1) & (distance <= 100)) / 200
ENDING_LEFT = np.maximum(100 - np.arange(1000), 0) / 200
R = ENDING_LEFT[::-1] - ENDING_LEFT
X = np.repeat(np.eye(10), 100, axis=0)


def values_and_distribution():
    """The true values, and the share of time that is spent in each state."""
    visits = np.linalg.inv(np.eye(1000) - P)
    return visits @ R, visits[499] / visits[499].sum()
