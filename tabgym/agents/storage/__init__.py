"""Saving and loading agents, and the migrations from earlier formats."""
