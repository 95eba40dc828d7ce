"""The long-run average reward (Puterman, chapters 8 and 9; Sutton & Barto, §10.3).

An ending restarts the episode, so that every problem goes on for ever.
"""

from tabgym.planning.average.evaluating import (
    evaluate_average,
    stationary_distribution,
)
from tabgym.planning.average.linear_programming import AverageLinearProgramming
from tabgym.planning.average.policy_iteration import AveragePolicyIteration
from tabgym.planning.average.relative_value_iteration import RelativeValueIteration
from tabgym.planning.average.solving import AVERAGE_METHODS, fastest_average_solver

__all__ = [
    "AVERAGE_METHODS",
    "AverageLinearProgramming",
    "AveragePolicyIteration",
    "RelativeValueIteration",
    "evaluate_average",
    "fastest_average_solver",
    "stationary_distribution",
]
