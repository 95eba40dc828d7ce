"""What a solver accepts as a problem."""

from tabgym.envs.factory import Problem as Problem
from tabgym.envs.factory import opened
from tabgym.mdp import MDP
from tabgym.support import checks


def as_mdp(problem: Problem) -> MDP:
    """The model itself, or the model of an environment or of its id."""
    if isinstance(problem, MDP):
        return problem
    with opened(problem) as env:
        return MDP.from_env(env)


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
