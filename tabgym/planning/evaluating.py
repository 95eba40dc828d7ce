"""Evaluate a fixed policy: its values, its gain, and where it spends its time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem, as_mdp
from tabgym.mdp import MDP
from tabgym.planning.bellman import q_from_v
from tabgym.planning.chains.chain import Chain
from tabgym.planning.criteria.average.criterion import AverageReward
from tabgym.planning.criteria.average.long_run import LongRun
from tabgym.planning.criteria.average.process import Process
from tabgym.planning.criteria.choosing import discount, is_average
from tabgym.planning.methods.backward_induction import final_values
from tabgym.planning.methods.policy_evaluation import PolicyEvaluation
from tabgym.planning.methods.sweeper import Stopping
from tabgym.planning.results.policy_value import PolicyGain, PolicyValue, value_fields
from tabgym.policies.decisions import Decisions
from tabgym.policies.following import table_of
from tabgym.policies.reading import ByState, policy_table, timed_policy_table
from tabgym.support import checks
from tabgym.support.aliases import Floats


def evaluate_policy(
    mdp: Problem,
    policy: ArrayLike | Mapping[Any, Any] | Decisions,
    gamma: float | None = None,
    *,
    horizon: int | None = None,
    criterion: str | None = None,
    method: str = "direct",
    tol: float | None = None,
    theta: float | None = None,
    max_iterations: int = 100_000,
) -> PolicyValue:
    """Return the exact values of a policy.

    Args:
        mdp: An MDP, an environment or an id.
        policy: Action indices, an (S, A) table of probabilities, or a dict from each state's label
            to an action's label or to a dict of the actions' probabilities. With a horizon, it may
            also be (horizon, S) action indices, as `solve` returns. A solution or advice
            brings its own discount, horizon and criterion, unless any of those is given.
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Count only this many steps.
        criterion: "average" gives the gain and the bias, with each ending a restart.
        method: "direct", or sweeps: "two-array" or "in-place".
        tol: The largest error allowed of sweeps or of a gain. By default it follows their size.
        theta: Stop the sweeps by the book's rule, Δ < θ, instead of by `tol`.
        max_iterations: The most sweeps to make.

    Returns:
        The values of the states and of the actions, and the value from the start.

    Raises:
        ConvergenceError: If the values cannot be found accurately.
        UnboundedError: If γ = 1 and sweeps are asked of a policy whose total is not finite.
    """
    if isinstance(policy, Decisions):
        gamma, horizon, criterion = _measure_of(policy, gamma, horizon, criterion)
    average, gamma = is_average(criterion, gamma, horizon), discount(gamma, horizon)
    tol = None if tol is None else checks.positive("tol", tol)
    if average and (method != "direct" or theta is not None):
        raise ValueError("the average reward is found directly: leave out method and theta")
    checks.choice("method", method, ("direct", "two-array", "in-place"))
    if theta is not None and (method == "direct" or horizon is not None):
        raise ValueError(
            'theta stops sweeps: give method="in-place" or "two-array", and no horizon'
        )
    mdp = as_mdp(mdp)
    if isinstance(policy, Decisions):
        policy = table_of(policy, mdp).view(ByState)
    if average:
        return evaluate_average(mdp, policy_table(mdp, policy), tol)
    if horizon is not None:
        v, q = final_values(mdp, horizon, gamma, timed_policy_table(mdp, policy, horizon))
        return PolicyValue(**value_fields(mdp, gamma, v, q))
    if method == "direct":
        v = Chain(mdp, policy_table(mdp, policy)).values(gamma)
    else:
        stopping = Stopping(tol=tol, theta=theta, max_iterations=max_iterations)
        sweeper = PolicyEvaluation(mdp, policy, gamma, in_place=method == "in-place", **stopping)
        sweeper.run()
        v = sweeper.v
    with np.errstate(invalid="ignore"):
        return PolicyValue(**value_fields(mdp, gamma, v, q_from_v(mdp, v, gamma)))


def _measure_of(
    plan: Decisions, gamma: float | None, horizon: int | None, criterion: str | None
) -> tuple[float | None, int | None, str | None]:
    """The discount, horizon and criterion by which to evaluate a solution or advice."""
    if gamma is None and horizon is None and criterion is None:
        gamma = getattr(plan, "gamma", None)
        criterion = "average" if gamma is None else None
    if plan.horizon:
        steps = plan.horizon if horizon is None else horizon
        horizon = checks.integer("horizon", steps, 1, plan.horizon)
    return gamma, horizon, criterion


def evaluate_average(mdp: MDP, table: Floats, tol: float | None = None) -> PolicyGain:
    """The gain and the bias of an (S, A) policy table."""
    criterion = AverageReward(mdp, tol)
    long_run = LongRun(criterion.process.mixing(table))
    figures = criterion.figures(long_run)
    return PolicyGain(**figures, error_bound=criterion.proven_error(long_run.chain, long_run))


def stationary_distribution(mdp: Problem, policy: ArrayLike) -> Floats:
    """Return the long-run share of steps that a policy spends in each state, from the start.

    An ending restarts the episode, and a time limit is ignored.

    Args:
        mdp: An MDP, an environment or an id.
        policy: Action indices, or an (S, A) table of probabilities.

    Returns:
        A share for each state. The shares sum to 1.
    """
    mdp = as_mdp(mdp)
    return LongRun(Process.of(mdp).mixing(policy_table(mdp, policy))).shares_from_start()[:-1]
