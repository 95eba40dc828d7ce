"""Which criterion the arguments of a call stand for."""

from tabgym.planning.criteria.base import Criterion
from tabgym.planning.criteria.discounted import DiscountedReturn
from tabgym.planning.criteria.total.criterion import TotalReward
from tabgym.support import checks


def criterion_for(gamma: float) -> type[Criterion]:
    """The criterion that a discount stands for when there is no horizon."""
    return DiscountedReturn if gamma < 1 else TotalReward


def discount(gamma: float | None, horizon: int | None) -> float:
    """A checked γ, which by default is 0.99, or 1 with a horizon."""
    if gamma is None:
        return 0.99 if horizon is None else 1.0
    return checks.number("gamma", gamma, 0, 1)


def is_average(criterion: str | None, gamma: float | None, horizon: int | None = None) -> bool:
    """Whether the average reward is asked for. With no criterion, γ and the horizon decide."""
    if criterion is None:
        return False
    if criterion != "average":
        raise ValueError(
            f'criterion must be "average", not {criterion!r}; for the discounted or the total '
            "reward, leave it out and give gamma"
        )
    for name, given in (("gamma", gamma), ("horizon", horizon)):
        if given is not None:
            raise ValueError(f"the average reward has no {name}: leave out {name} or criterion")
    return True
