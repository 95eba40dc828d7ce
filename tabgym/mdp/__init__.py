"""The model: its tables and labels, its simulator and environment, and its file."""

from tabgym.mdp.mdp import MDP
from tabgym.mdp.model import Model, Outcomes

__all__ = ["MDP", "Model", "Outcomes"]
