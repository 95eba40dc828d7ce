"""Derive the exact model of an environment from its own code."""

__all__: list[str] = []
