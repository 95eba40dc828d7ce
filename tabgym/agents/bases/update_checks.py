"""Catch the usual mistakes in a hand-written call of `update`."""

from typing import Any

import numpy as np

from tabgym.support.aliases import Space


def require_order(space: Space, next_obs: Any, terminated: Any, truncated: Any) -> None:
    """Refuse arguments that can only have been given in another order."""
    is_misplaced_flag = isinstance(next_obs, (bool, np.bool_)) and space.dtype != bool
    if is_misplaced_flag or not (_is_flag(terminated) and _is_flag(truncated)):
        raise TypeError(
            "the order is update(obs, action, reward, next_obs, terminated, truncated), but "
            f"next_obs={next_obs!r}, terminated={terminated!r} and truncated={truncated!r}"
        )


def require_distinct(obs: Any) -> None:
    """Refuse an object that was given as both observations, if it can have been overwritten."""
    if isinstance(obs, (np.ndarray, dict, list)):
        raise ValueError(
            "obs and next_obs are one object, which the environment overwrote: copy each "
            "observation, or use tabgym.train, which does"
        )


def _is_flag(value: Any) -> bool:
    return isinstance(value, (int, np.integer, np.bool_)) and value in (0, 1)
