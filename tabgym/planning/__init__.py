"""Exact solvers for known models (Sutton & Barto, chapters 3, 4 and 8)."""

from tabgym.planning.average import (
    AVERAGE_METHODS,
    AverageLinearProgramming,
    AveragePolicyIteration,
    RelativeValueIteration,
    stationary_distribution,
)
from tabgym.planning.bellman import (
    advantage,
    bellman_expectation,
    bellman_optimality,
    bellman_residual,
    q_from_v,
)
from tabgym.planning.evaluating import evaluate_policy
from tabgym.planning.greedy import greedy_policy
from tabgym.planning.methods import (
    AsynchronousValueIteration,
    LinearProgramming,
    PolicyEvaluation,
    PolicyIteration,
    PrioritizedValueIteration,
    RealTimeDP,
    TruncatedPolicyIteration,
    ValueIteration,
    backward_induction,
)
from tabgym.planning.policy_value import PolicyGain, PolicyValue
from tabgym.planning.solution import Solution
from tabgym.planning.solver import Solver
from tabgym.planning.solving import METHODS, solve
from tabgym.planning.sweeper import Sweeper
from tabgym.planning.tuned import GaussSeidelPolicyIteration, ModifiedPolicyIteration
from tabgym.planning.variants import solve_each

__all__ = [
    "AVERAGE_METHODS",
    "METHODS",
    "AsynchronousValueIteration",
    "AverageLinearProgramming",
    "AveragePolicyIteration",
    "GaussSeidelPolicyIteration",
    "LinearProgramming",
    "ModifiedPolicyIteration",
    "PolicyEvaluation",
    "PolicyGain",
    "PolicyIteration",
    "PolicyValue",
    "PrioritizedValueIteration",
    "RealTimeDP",
    "RelativeValueIteration",
    "Solution",
    "Solver",
    "Sweeper",
    "TruncatedPolicyIteration",
    "ValueIteration",
    "advantage",
    "backward_induction",
    "bellman_expectation",
    "bellman_optimality",
    "bellman_residual",
    "evaluate_policy",
    "greedy_policy",
    "q_from_v",
    "solve",
    "solve_each",
    "stationary_distribution",
]
