"""The linear algebra of Markov chains, which stays accurate however long their episodes are."""
