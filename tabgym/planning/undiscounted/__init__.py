"""Optimal control at γ = 1: the loops of a model, and its solution one component at a time."""

from tabgym.planning.undiscounted.optimum import Optimum, find_optimum
from tabgym.planning.undiscounted.shortest_path import ShortestPath

__all__ = ["Optimum", "ShortestPath", "find_optimum"]
