"""Observations and actions as table indices."""

from tabgym.spaces.description import describe, is_continuous, rebuild, same_space
from tabgym.spaces.growing import GrowingIndex, state_index
from tabgym.spaces.index import MAX_PAIRS, Index, checked_actions, index_of
from tabgym.spaces.listed import ListedIndex
from tabgym.spaces.recent import RecentIndex

__all__ = [
    "MAX_PAIRS",
    "GrowingIndex",
    "Index",
    "ListedIndex",
    "RecentIndex",
    "checked_actions",
    "describe",
    "index_of",
    "is_continuous",
    "rebuild",
    "same_space",
    "state_index",
]
