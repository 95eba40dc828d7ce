"""The linear algebra of Markov chains, which stays accurate however long their episodes are."""

from tabgym.planning.chains.equations import Equations, long_run_shares, solve_chain

__all__ = ["Equations", "long_run_shares", "solve_chain"]
