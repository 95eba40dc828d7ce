"""Evaluate a fixed policy: its values, its gain, and where it spends its time."""

import dataclasses
from typing import Any

import numpy as np

from tabgym.envs.factory import Problem, opened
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
from tabgym.policies.door import Measure, as_policy, own_measure
from tabgym.policies.listed import ByState
from tabgym.policies.scene import Scene
from tabgym.support import checks
from tabgym.support.aliases import Bools, Floats


def evaluate_policy(
    mdp: Problem,
    policy: Any,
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
        policy: A policy in any form. With a horizon it may be a function of the state and `time`,
            or (horizon, S) action indices, as `solve` returns. An agent, a solution or advice
            brings its own discount, horizon and criterion, unless any of those is given.
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Count only this many steps.
        criterion: "average" gives the gain and the bias, with each ending a restart.
        method: "direct", or sweeps: "two-array" or "in-place".
        tol: The largest error allowed of sweeps or of a gain. By default it follows their size.
        theta: Stop the sweeps by the book's rule, Δ < θ, instead of by `tol`.
        max_iterations: The most sweeps to make.

    Returns:
        The values of the states and of the actions, and the value from the start. A state that the
        policy never reaches is NaN if from there it would come to have no legal action.

    Raises:
        ConvergenceError: If the values cannot be found accurately.
        UnboundedError: If γ = 1 and sweeps are asked of a policy whose total is not finite.
    """
    if own := own_measure(policy):
        gamma, horizon, criterion = _asked_measure(own, gamma, horizon, criterion)
    average, gamma = is_average(criterion, gamma, horizon), discount(gamma, horizon)
    tol = None if tol is None else checks.positive("tol", tol)
    if average and (method != "direct" or theta is not None):
        raise ValueError("the average reward is found directly: leave out method and theta")
    checks.choice("method", method, ("direct", "two-array", "in-place"))
    if theta is not None and (method == "direct" or horizon is not None):
        raise ValueError(
            'theta stops sweeps: give method="in-place" or "two-array", and no horizon'
        )
    horizon = None if horizon is None else checks.integer("horizon", horizon, 1)
    mdp, table, undefined = _read(mdp, policy, horizon)
    if average:
        return _blanked(evaluate_average(mdp, table, tol), undefined)
    if horizon is not None:
        v, q = final_values(mdp, horizon, gamma, table)
    else:
        if method == "direct":
            v = Chain(mdp, table).values(gamma)
        else:
            stopping = Stopping(tol=tol, theta=theta, max_iterations=max_iterations)
            in_place = method == "in-place"
            sweeper = PolicyEvaluation(
                mdp, table.view(ByState), gamma, in_place=in_place, **stopping
            )
            sweeper.run()
            v = sweeper.v
        with np.errstate(invalid="ignore"):
            q = q_from_v(mdp, v, gamma)
    return _blanked(PolicyValue(**value_fields(mdp, gamma, v, q)), undefined)


def _read(problem: Problem, policy: Any, horizon: int | None = None) -> tuple[MDP, Floats, Bools]:
    """The model, and the policy's `Reading` on it."""
    if isinstance(problem, MDP):
        return problem, *as_policy(policy, Scene(problem), horizon).tabulate(horizon)
    with opened(problem) as env:
        mdp = MDP.from_env(env)
        return mdp, *as_policy(policy, Scene(env, mdp), horizon).tabulate(horizon)


def _blanked(values: PolicyValue, undefined: Bools) -> PolicyValue:
    """The values, with NaN for any that depend on what the policy does where it has no action."""
    if not undefined.any():
        return values
    leads_there = (values.mdp.continuing @ undefined > 0).reshape(values.q.shape)
    return dataclasses.replace(
        values,
        v=np.where(undefined, np.nan, values.v),
        q=np.where(leads_there, np.nan, values.q),
        gains=None if values.gains is None else np.where(undefined, np.nan, values.gains),
    )


def _asked_measure(
    own: Measure, gamma: float | None, horizon: int | None, criterion: str | None
) -> tuple[float | None, int | None, str | None]:
    """The discount, horizon and criterion by which to evaluate a policy that has its own."""
    if gamma is None and horizon is None and criterion is None:
        gamma, criterion = own.gamma, "average" if own.gamma is None else None
    if own.horizon:
        steps = own.horizon if horizon is None else horizon
        horizon = checks.integer("horizon", steps, 1, own.horizon)
    return gamma, horizon, criterion


def evaluate_average(mdp: MDP, table: Floats, tol: float | None = None) -> PolicyGain:
    """The gain and the bias of an (S, A) policy table."""
    criterion = AverageReward(mdp, tol)
    long_run = LongRun(criterion.process.mixing(table))
    figures = criterion.figures(long_run)
    return PolicyGain(**figures, error_bound=criterion.proven_error(long_run.chain, long_run))


def stationary_distribution(mdp: Problem, policy: Any) -> Floats:
    """Return the long-run share of steps that a policy spends in each state, from the start.

    An ending restarts the episode, and a time limit is ignored.

    Args:
        mdp: An MDP, an environment or an id.
        policy: A policy in any form that does not depend on the time.

    Returns:
        A share for each state. The shares sum to 1.
    """
    mdp, table, _ = _read(mdp, policy)
    return LongRun(Process.of(mdp).mixing(table)).shares_from_start()[:-1]
