"""What is maximised. A criterion owns the stopping rule and the bound on the error."""

from tabgym.planning.criteria.base import Answer, Criterion
from tabgym.planning.criteria.discounted import Discounted, DiscountedFromStart
from tabgym.planning.criteria.finite import FiniteHorizon
from tabgym.planning.criteria.total import Total

__all__ = [
    "Answer",
    "Criterion",
    "Discounted",
    "DiscountedFromStart",
    "FiniteHorizon",
    "Total",
    "criterion_for",
]


def criterion_for(gamma: float) -> type[Criterion]:
    """The criterion that a discount stands for when there is no horizon."""
    return Discounted if gamma < 1 else Total
