"""A controlled queue of any length, for the benchmarks of solving."""

import numpy as np
from scipy import sparse

import tabgym


def queue(
    states: int = 1_000_000,
    arrival: float = 0.3,
    service: tuple[float, ...] = (0.2, 0.35, 0.5),
    effort: tuple[float, ...] = (0.0, 2.0, 6.0),
    holding: float = 0.01,
) -> tabgym.MDP:
    """Each step one customer arrives, one leaves, or neither. An action picks the service rate.

    A step costs that rate's `effort`, and `holding` for each customer who waits.
    """
    length = np.arange(states, dtype=np.int32)
    following = np.empty((states, len(service), 3), np.int32)
    following[:] = np.clip(length[:, None] + np.array([-1, 0, 1]), 0, states - 1)[:, None]
    chances = np.tile([(rate, 1 - rate - arrival, arrival) for rate in service], (states, 1))
    first = np.arange(0, following.size + 1, 3, dtype=np.int32)
    p = sparse.csr_array((chances.ravel(), following.ravel(), first))
    return tabgym.MDP.from_arrays(p, -(holding * length[:, None] + np.array(effort)))
