"""`grade`, which picks the measure and the model to grade an agent by."""

from typing import Any

from tabgym.envs.factory import Problem, opened
from tabgym.grading.grader import Grader, HorizonGrader
from tabgym.grading.report import Grade
from tabgym.planning.criteria.choosing import is_average
from tabgym.planning.criteria.finite import MAX_HORIZON
from tabgym.policies.door import own_measure
from tabgym.support import checks
from tabgym.support.habits import naming_our_form
from tabgym.support.messages import Either, Keyword, Message
from tabgym.training.agent_checks import require_agent


class NoMeasure(ValueError):
    """Neither the policy nor the caller has said what to grade by."""


@naming_our_form
def grade(
    agent: Any,
    env: Problem,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    criterion: str | None = None,
    use_mask: bool = True,
) -> Grade:
    """Grade a policy on an exact model. An agent's is that of `act(greedy=True)`, ties included.

    Args:
        agent: A policy in any form.
        env: An MDP, or an environment that `MDP.from_env` accepts, or its id.
        gamma: The discount to grade at. It may be left out if the policy has one of its own.
        horizon: Count only this many steps, by default without discounting.
        criterion: "average" grades by the long-run reward a step.
        use_mask: Whether the policy is shown the environment's action masks, and held to them.

    Returns:
        The policy's value and score, beside those of an optimal policy.
    """
    use_mask = checks.flag("use_mask", use_mask)
    with opened(env) as env:
        require_agent(agent, env, learning=False)
        if horizon is None:
            return Grader.of(env, gamma_of(agent, criterion, gamma), use_mask).grade(agent)
        is_average(criterion, gamma, horizon)
        most = (own := own_measure(agent)) and own.horizon
        horizon = checks.integer("horizon", horizon, 1, most or MAX_HORIZON)
        grader = Grader.of(env, 1.0 if gamma is None else gamma, use_mask)
        return HorizonGrader(grader, horizon).grade(agent)


def gamma_of(agent: Any, criterion: str | None = None, gamma: float | None = None) -> float | None:
    """The discount to grade a policy at, by default its own, or None for the average reward."""
    if is_average(criterion, gamma):
        return None
    if gamma is not None:
        return checks.number("gamma", gamma, 0, 1)
    if (own := own_measure(agent)) is None:
        raise NoMeasure(
            Message(
                "the policy has no discount to be graded at: ",
                Either("pass gamma=", "give its class an attribute gamma"),
                ", or for a task that never ends pass ",
                Keyword("criterion", "average"),
            )
        )
    return own.gamma
