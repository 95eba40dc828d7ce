"""Agents that seek out what they do not yet know."""
