"""Recognise a continuous space, and tell someone what to do with it."""

import numpy as np
from gymnasium import spaces

# Some environments write the largest float where they mean no bound.
UNBOUNDED = 1e30
GUESSED_REACH = 5.0
MOST_BINS, MOST_STATES = 10, 100_000


def is_continuous(space: object) -> bool:
    """Whether a space is a Box of floats, or a Tuple or Dict with one inside."""
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        return any(map(is_continuous, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, spaces.Box) and space.low.dtype.kind == "f"


def continuous_advice(box: spaces.Box, is_part: bool) -> str:
    """Return a message with a wrapper that takes this Box, which may be part of a Tuple or Dict."""
    problem = f"a {box.dtype} Box of shape {box.shape} is continuous"
    where = "A command takes a function that returns the wrapped environment, as path.py:function"
    where += (
        ". LinearSarsa and LinearQLearning (--agent linear-sarsa) take a few continuous "
        "observations as they are, and so do LinearTD and GradientMonteCarlo"
    )
    bins = min(MOST_BINS, int(MOST_STATES ** (1 / max(1, box.low.size))))
    if is_part or len(box.shape) != 1 or bins < 2:
        return (
            f"{problem}, and DiscretizeObservation suits only a short vector on its own: map it to "
            f"a few integers with gymnasium.wrappers.TransformObservation. {where}"
        )
    low, high = box.low.astype(float), box.high.astype(float)
    has_low, has_high = low > -UNBOUNDED, high < UNBOUNDED
    env, caution = "env", ""
    if not (has_low & has_high).all():
        middle = np.where(has_low, low, np.where(has_high, high, 0))
        low = np.where(has_low, low, middle - GUESSED_REACH)
        high = np.where(has_high, high, middle + GUESSED_REACH)
        bounds = f"np.float32({low.round(3).tolist()}), np.float32({high.round(3).tolist()})"
        env = f"gym.wrappers.TransformObservation(env, lambda obs: obs, gym.spaces.Box({bounds}))"
        caution = " It needs finite bounds, so the missing ones are guessed here: adjust them."
    return (
        f"{problem}. Cut observations into bins with "
        f"`gym.wrappers.DiscretizeObservation({env}, bins={bins})`.{caution} "
        f"For actions, use DiscretizeAction. {where}"
    )
