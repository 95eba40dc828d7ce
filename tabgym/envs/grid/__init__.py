"""Grids: their description, environment, map text and picture."""
