"""Optimal control at γ = 1: the loops of a model, and its solution one component at a time."""
