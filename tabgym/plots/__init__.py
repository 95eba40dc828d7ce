"""Matplotlib figures. Each function draws on the axes given, or on new ones, and returns them."""

from tabgym.plots.maps import blackjack_policy, value_map
from tabgym.plots.results import aggregate_scores, learning_curves, parameter_study

__all__ = [
    "aggregate_scores",
    "blackjack_policy",
    "learning_curves",
    "parameter_study",
    "value_map",
]
