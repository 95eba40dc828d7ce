"""The methods of Sutton & Barto, each as the book gives it."""

from tabgym.planning.methods.asynchronous_value_iteration import AsynchronousValueIteration
from tabgym.planning.methods.backward_induction import backward_induction
from tabgym.planning.methods.linear_programming import LinearProgramming
from tabgym.planning.methods.policy_evaluation import PolicyEvaluation
from tabgym.planning.methods.policy_iteration import PolicyIteration
from tabgym.planning.methods.prioritized_value_iteration import PrioritizedValueIteration
from tabgym.planning.methods.real_time_dp import RealTimeDP
from tabgym.planning.methods.truncated_policy_iteration import TruncatedPolicyIteration
from tabgym.planning.methods.value_iteration import ValueIteration

__all__ = [
    "AsynchronousValueIteration",
    "LinearProgramming",
    "PolicyEvaluation",
    "PolicyIteration",
    "PrioritizedValueIteration",
    "RealTimeDP",
    "TruncatedPolicyIteration",
    "ValueIteration",
    "backward_induction",
]
