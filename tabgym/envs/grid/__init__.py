"""Grids: their description, environment and map text. `picture` loads pygame, so it is left out."""

from tabgym.envs.grid.description import Grid, Jump
from tabgym.envs.grid.text_map import parse_map, read_map, write_map
from tabgym.envs.grid.world import GridWorld

__all__ = ["Grid", "GridWorld", "Jump", "parse_map", "read_map", "write_map"]
