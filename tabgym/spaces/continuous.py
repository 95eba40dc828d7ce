"""Tell someone with a continuous space what to do, in code that they can paste."""

from typing import Literal

import numpy as np
from gymnasium import spaces

from tabgym.support.messages import Either, Message

Role = Literal["observation", "action"]

# Some environments write the largest float where they mean no bound.
UNBOUNDED = 1e30
GUESSED_REACH = 5.0
MOST_BINS = 10
MOST_CELLS = {"observation": 100_000, "action": 256}
_NAMING_THE_WRAPPED = Either("", " Give path.py:function for a function that returns it wrapped.")
_LINEAR = Message(
    " Or use ",
    Either("LinearSarsa, LinearQLearning, LinearTD or GradientMonteCarlo", "--agent linear-sarsa"),
    ", for a few continuous observations as they are.",
)


def continuous_advice(box: spaces.Box, role: Role | None, is_part: bool) -> str:
    """Return a message with the wrapper that makes a Box of floats discrete.

    Args:
        box: The continuous space.
        role: What it holds. If that is not known, the message covers both.
        is_part: Whether it lies inside a Tuple or Dict.
    """
    sentences = [f"a {box.dtype} Box of shape {box.shape} is continuous."]
    for each in (role,) if role else ("action", "observation"):
        opening = f"The {each}s must be discrete" if role else f"If it holds the {each}s"
        sentences.append(f"{opening}: {_wrapping(box, each, is_part)}.")
    linear = _LINEAR if role == "observation" else ""
    return Message(" ".join(sentences), _NAMING_THE_WRAPPED, linear)


def _wrapping(box: spaces.Box, role: Role, is_part: bool) -> str:
    discretize, transform = f"Discretize{role.title()}", f"Transform{role.title()}"
    bins = min(MOST_BINS, int(MOST_CELLS[role] ** (1 / max(1, box.low.size))))
    if is_part or len(box.shape) != 1 or bins < 2:
        return (
            f"use gym.wrappers.{transform} to put a few integers in their place, since "
            f"{discretize} suits only a short vector on its own"
        )
    env, caution = "env", ""
    if bounds := _guessed_bounds(box):
        env = f"gym.wrappers.{transform}(env, lambda x: x, gym.spaces.Box({bounds}))"
        caution = ", in which the missing bounds are guesses for you to adjust"
    return f"use `gym.wrappers.{discretize}({env}, bins={bins})` to cut them into bins{caution}"


def _guessed_bounds(box: spaces.Box) -> str | None:
    """The arguments of a Box with finite bounds, or None if this one has them already."""
    # Going through text gives 4.8 for a float32, where float() would give 4.800000190734863.
    low, high = box.low.astype(str).astype(float), box.high.astype(str).astype(float)
    has_low, has_high = low > -UNBOUNDED, high < UNBOUNDED
    if (has_low & has_high).all():
        return None
    middle = np.where(has_low, low, np.where(has_high, high, 0))
    low = np.where(has_low, low, middle - GUESSED_REACH)
    high = np.where(has_high, high, middle + GUESSED_REACH)
    return f"np.float32({low.tolist()}), np.float32({high.tolist()})"
