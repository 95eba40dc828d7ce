"""`evaluate_policy`, which hands a policy to a way of evaluating it."""

import numpy as np
from numpy.typing import ArrayLike

from tabgym.mdp import MDP
from tabgym.parts.decisions import Decisions
from tabgym.parts.follower import table_of
from tabgym.planning.average import evaluate_average
from tabgym.planning.bellman import ByState, policy_table, q_from_v
from tabgym.planning.linear_system import Chain
from tabgym.planning.methods import PolicyEvaluation
from tabgym.planning.methods.backward_induction import final_values
from tabgym.planning.problem import Problem, as_mdp, discount, is_average
from tabgym.planning.solution import PolicyValue, origin, start_value
from tabgym.support import checks
from tabgym.support.arrays import Array, Floats


def evaluate_policy(
    mdp: Problem,
    policy: ArrayLike | Decisions,
    gamma: float | None = None,
    *,
    horizon: int | None = None,
    criterion: str | None = None,
    method: str = "direct",
    tol: float | None = None,
    theta: float | None = None,
) -> PolicyValue:
    """Return the exact values of a policy.

    Args:
        mdp: An MDP, an environment or an id.
        policy: Action indices, or an (S, A) table of probabilities. With a horizon, it may also
            be (horizon, S) action indices, as `solve` returns. A solution or advice
            brings its own discount, horizon and criterion, unless any of those is given.
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Count only this many steps.
        criterion: "average" gives the gain and the bias, with each ending a restart.
        method: "direct", or sweeps: "two-array" or "in-place".
        tol: The largest error allowed of sweeps or of a gain. By default it follows their size.
        theta: Stop the sweeps by the book's rule, Δ < θ, instead of by `tol`.
    """
    if isinstance(policy, Decisions):
        mdp = as_mdp(mdp)
        if gamma is None and horizon is None and criterion is None:
            gamma = getattr(policy, "gamma", None)
            criterion = "average" if gamma is None else None
        if policy.horizon:
            return _planned_value(mdp, policy, gamma, horizon or policy.horizon, criterion)
        policy = table_of(policy, mdp).view(ByState)
    if is_average(criterion, gamma, horizon):
        if method != "direct" or theta is not None:
            raise ValueError("the average reward is found directly: leave out method and theta")
        mdp, tol = as_mdp(mdp), None if tol is None else checks.positive("tol", tol)
        return evaluate_average(mdp, policy_table(mdp, policy), tol)
    mdp, gamma = as_mdp(mdp), discount(gamma, horizon)
    checks.choice("method", method, ("direct", "two-array", "in-place"))
    if theta is not None and (method == "direct" or horizon is not None):
        raise ValueError(
            'theta stops sweeps: give method="in-place" or "two-array", and no horizon'
        )
    if horizon is not None:
        v, q = final_values(mdp, horizon, gamma, _timed_table(mdp, np.asanyarray(policy), horizon))
        return PolicyValue(v, q, start_value(mdp, v), **origin(mdp, gamma))
    if method == "direct":
        v = Chain(mdp, policy_table(mdp, policy)).values(gamma)
    else:
        in_place = method == "in-place"
        sweeper = PolicyEvaluation(mdp, policy, gamma, in_place=in_place, tol=tol, theta=theta)
        sweeper.run()
        v = sweeper.v
    with np.errstate(invalid="ignore"):
        return PolicyValue(v, q_from_v(mdp, v, gamma), start_value(mdp, v), **origin(mdp, gamma))


def _planned_value(
    mdp: MDP, plan: Decisions, gamma: float | None, horizon: int, criterion: str | None
) -> PolicyValue:
    """The value of the first `horizon` steps of a policy that depends on the time."""
    is_average(criterion, gamma, horizon)  # Refuses the average reward, which has no horizon.
    horizon, gamma = (
        checks.integer("horizon", horizon, 1, len(plan.policy)),
        discount(gamma, horizon),
    )
    v, q = final_values(mdp, horizon, gamma, table_of(plan, mdp)[:horizon])
    return PolicyValue(v, q, start_value(mdp, v), **origin(mdp, gamma))


def _timed_table(mdp: MDP, policy: Array, horizon: int) -> Floats:
    if policy.shape == (horizon, mdp.n_states) and policy.dtype.kind in "iu":
        return np.stack([policy_table(mdp, row) for row in policy])
    return policy_table(mdp, policy)
