"""Derive the exact model of an environment by running its own `reset` and `step`."""
