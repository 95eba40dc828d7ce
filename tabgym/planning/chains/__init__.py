"""The linear algebra of Markov chains, which stays accurate however long their episodes are."""

from tabgym.planning.chains.equations import Equations, solve_chain, stationary_distribution

__all__ = ["Equations", "solve_chain", "stationary_distribution"]
