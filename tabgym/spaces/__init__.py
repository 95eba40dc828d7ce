"""Observations and actions as table indices."""

from tabgym.spaces.description import describe, rebuild, same_space
from tabgym.spaces.growing import GrowingIndex, state_index
from tabgym.spaces.index import MAX_PAIRS, Index, index_of
from tabgym.spaces.listed import ListedIndex

__all__ = [
    "MAX_PAIRS",
    "GrowingIndex",
    "Index",
    "ListedIndex",
    "describe",
    "index_of",
    "rebuild",
    "same_space",
    "state_index",
]
