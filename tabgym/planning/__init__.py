"""Exact solvers for known models (Sutton & Barto, chapters 3, 4 and 8)."""

from tabgym.planning.asynchronous_value_iteration import AsynchronousValueIteration
from tabgym.planning.backward_induction import backward_induction
from tabgym.planning.bellman import (
    advantage,
    bellman_expectation,
    bellman_optimality,
    bellman_residual,
    greedy_policy,
    q_from_v,
)
from tabgym.planning.front import METHODS, evaluate_policy, solve
from tabgym.planning.gauss_seidel import GaussSeidelPolicyIteration
from tabgym.planning.modified_policy_iteration import ModifiedPolicyIteration
from tabgym.planning.policy_evaluation import PolicyEvaluation
from tabgym.planning.policy_iteration import PolicyIteration
from tabgym.planning.prioritized_value_iteration import PrioritizedValueIteration
from tabgym.planning.real_time_dp import RealTimeDP
from tabgym.planning.solution import PolicyValue, Solution
from tabgym.planning.solver import Solver, Sweeper
from tabgym.planning.value_iteration import ValueIteration

__all__ = [
    "METHODS",
    "AsynchronousValueIteration",
    "GaussSeidelPolicyIteration",
    "ModifiedPolicyIteration",
    "PolicyEvaluation",
    "PolicyIteration",
    "PolicyValue",
    "PrioritizedValueIteration",
    "RealTimeDP",
    "Solution",
    "Solver",
    "Sweeper",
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
]
