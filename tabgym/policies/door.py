"""The door for policies: every form is recognised here, and so is the measure that it brings."""

import inspect
from collections.abc import Mapping
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from tabgym.mdp import Model
from tabgym.policies.action_values import Greedy, GreedyPolicy
from tabgym.policies.asked import Asked, Lookup
from tabgym.policies.base import Policy
from tabgym.policies.decisions import Decisions
from tabgym.policies.listed import Listed
from tabgym.policies.matching import Matched
from tabgym.policies.scene import Scene
from tabgym.support import checks
from tabgym.support.aliases import Floats
from tabgym.support.user_code import class_names, is_environment


class Measure(NamedTuple):
    """The return at discount `gamma` within `horizon` steps, or with no γ the average reward."""

    gamma: float | None
    horizon: int | None = None


def is_policy_object(given: Any) -> bool:
    """Whether something is a policy by itself, and not a list or an entry of one."""
    is_code = callable(given) or hasattr(given, "act") or hasattr(given, "predict")
    return is_code or isinstance(given, (Greedy, Mapping))


def owner_of(given: Any) -> Any:
    """`agent.act` stands for the agent, as it would otherwise explore."""
    return (
        given.__self__
        if inspect.ismethod(given) and given.__name__ in ("act", "predict")
        else given
    )


@singledispatch
def as_policy(given: Any, scene: Scene, horizon: int | None = None) -> Policy:
    """Recognise a policy. With a `horizon`, an array may have a row for each time step."""
    if (owner := owner_of(given)) is not given:
        return as_policy(owner, scene, horizon)
    if isinstance(given, Decisions):
        return Matched(given, scene)
    if isinstance(given, Greedy):
        return GreedyPolicy(given.q, scene)
    if "NDFrame" in class_names(given):  # Any pandas table, which is read by its labels.
        is_column = given.shape[1:] == (1,) and scene.actions.size > 1
        return Lookup((given.iloc[:, 0] if is_column else given.T).to_dict(), scene)
    if isinstance(given, Mapping):
        return Lookup(given, scene)
    require_policy(given)
    if is_policy_object(given):
        return Asked(given, scene)
    entries = given if isinstance(given, (list, tuple, np.ndarray)) else np.asarray(given)
    return Listed(entries, scene, horizon)


def as_drawn(given: Any, scene: Scene, horizon: int | None = None) -> Policy:
    """A policy to be read in every state at once, where no step is made that would give a mask."""
    policy = as_policy(given, scene, horizon)
    return as_policy(given, policy.scene.informed(), horizon) if policy.reads_masks else policy


def require_policy(given: Any) -> None:
    """Refuse what is no form of policy."""
    is_listed = isinstance(given, (list, tuple, range)) or hasattr(given, "__array__")
    if (is_listed or is_policy_object(given)) and not isinstance(given, type):
        return
    is_swapped = isinstance(given, (str, Model)) or is_environment(given)
    raise TypeError(
        "expected a policy: a function, a dict, a list, a table of probabilities, "
        "tabgym.greedy(q), an agent, a solution, advice or any object with act or predict, "
        f"not {given!r}" + ". Are the policy and the problem in the wrong order?" * is_swapped
    )


@singledispatch
def own_measure(given: Any) -> Measure | None:
    """The measure that a policy was made for, if it says."""
    if (owner := owner_of(given)) is not given:
        return own_measure(owner)
    if isinstance(given, Decisions):
        return Measure(given.gamma, given.horizon)
    gamma = getattr(given, "gamma", None) if is_policy_object(given) else None
    return None if gamma is None else Measure(checks.number("gamma", gamma, 0, 1))


def horizon_of(given: Any) -> int | None:
    """The number of time steps, if this is an agent or a solution that plans for so many."""
    measure = own_measure(given)
    return measure.horizon if measure else None


def policy_table(mdp: Model, given: Any, horizon: int | None = None) -> Floats:
    """A policy as a table for a solver, which needs an action in every state."""
    return as_policy(given, Scene(mdp), horizon).tabulate(horizon, everywhere=True).table
