"""Exact models: building them, reading them from environments, and running them as environments."""

from tabgym.mdp.dynamics import Dynamics
from tabgym.mdp.env import MDPEnv
from tabgym.mdp.mdp import MDP
from tabgym.mdp.model import Model, Outcomes

__all__ = ["MDP", "Dynamics", "MDPEnv", "Model", "Outcomes"]
