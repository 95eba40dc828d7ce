"""What a solver accepts as a problem."""

from typing import Any

import gymnasium as gym

from tabgym.mdp import MDP
from tabgym.support import checks

Problem = MDP | gym.Env[Any, Any]


def as_mdp(problem: Problem) -> MDP:
    """The model itself, or the model of an environment."""
    return problem if isinstance(problem, MDP) else MDP.from_env(problem)


def discount(gamma: float | None, horizon: int | None) -> float:
    """A checked γ, which by default is 0.99, or 1 with a horizon."""
    if gamma is None:
        return 0.99 if horizon is None else 1.0
    return checks.number("gamma", gamma, 0, 1)
