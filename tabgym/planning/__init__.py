"""Exact solvers for known models (Sutton & Barto, chapters 3, 4 and 8)."""

from tabgym.planning.bellman import (
    advantage,
    bellman_expectation,
    bellman_optimality,
    bellman_residual,
    q_from_v,
)
from tabgym.planning.evaluating import evaluate_policy, stationary_distribution
from tabgym.planning.greedy import greedy_policy
from tabgym.planning.methods.asynchronous_value_iteration import AsynchronousValueIteration
from tabgym.planning.methods.average.linear_programming import AverageLinearProgramming
from tabgym.planning.methods.average.policy_iteration import AveragePolicyIteration
from tabgym.planning.methods.average.relative_value_iteration import RelativeValueIteration
from tabgym.planning.methods.backward_induction import backward_induction
from tabgym.planning.methods.linear_programming import LinearProgramming
from tabgym.planning.methods.policy_evaluation import PolicyEvaluation
from tabgym.planning.methods.policy_iteration import PolicyIteration
from tabgym.planning.methods.prioritized_value_iteration import PrioritizedValueIteration
from tabgym.planning.methods.real_time_dp import RealTimeDP
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Sweeper
from tabgym.planning.methods.truncated_policy_iteration import TruncatedPolicyIteration
from tabgym.planning.methods.value_iteration import ValueIteration
from tabgym.planning.results.policy_value import PolicyGain, PolicyValue
from tabgym.planning.results.solution import Solution
from tabgym.planning.solving import AVERAGE_METHODS, METHODS, solve
from tabgym.planning.tuned.gauss_seidel import GaussSeidelPolicyIteration
from tabgym.planning.tuned.modified_policy_iteration import ModifiedPolicyIteration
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
