"""Exact models: building them, reading them from environments, and running them as environments."""

from tabgym.mdp.env import MDPEnv
from tabgym.mdp.model import MDP, Outcomes

__all__ = ["MDP", "MDPEnv", "Outcomes"]
