"""`solve` and `evaluate_policy`, which choose a method."""

import numpy as np
from numpy.typing import ArrayLike

from tabgym.mdp import MDP
from tabgym.planning.asynchronous_value_iteration import AsynchronousValueIteration
from tabgym.planning.backward_induction import final_values, solve_finite
from tabgym.planning.bellman import bellman_optimality, greedy_policy, policy_table, q_from_v
from tabgym.planning.gauss_seidel import GaussSeidelPolicyIteration
from tabgym.planning.linear_system import Chain
from tabgym.planning.modified_policy_iteration import ModifiedPolicyIteration
from tabgym.planning.policy_evaluation import PolicyEvaluation
from tabgym.planning.policy_iteration import PolicyIteration
from tabgym.planning.prioritized_value_iteration import PrioritizedValueIteration
from tabgym.planning.real_time_dp import RealTimeDP
from tabgym.planning.solution import PolicyValue, Solution, start_value
from tabgym.planning.solver import Problem, Solver, Stopping, as_mdp
from tabgym.planning.value_iteration import ValueIteration
from tabgym.support import checks
from tabgym.support.arrays import Array, Floats

METHODS: dict[str, type[Solver]] = {
    solver.name: solver
    for solver in (
        PolicyIteration,
        ModifiedPolicyIteration,
        GaussSeidelPolicyIteration,
        ValueIteration,
        AsynchronousValueIteration,
        PrioritizedValueIteration,
        RealTimeDP,
    )
}
FEW_STATES = 2000


def solve(
    mdp: Problem,
    gamma: float | None = None,
    *,
    horizon: int | None = None,
    method: str = "auto",
    tol: float = 1e-8,
    max_iterations: int = 100_000,
) -> Solution:
    """Return the optimal values and policy of a model, or of an environment that has one.

    Args:
        mdp: An MDP or an environment. A time limit counts only if given as `horizon`.
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Plan for this many steps, by backward induction.
        method: "auto", or a key of `planning.METHODS`.
        tol: For γ < 1, the largest error allowed in any value.
        max_iterations: The most sweeps to make.

    Raises:
        ConvergenceError: If `tol` was not reached.
        UnboundedError: If γ = 1 and some total reward is not finite.
    """
    gamma = _discount(gamma, horizon)
    stopping = Stopping(tol=checks.positive("tol", tol), max_iterations=max_iterations)
    if horizon is not None:
        checks.choice("method for a horizon", method, ("auto", "backward-induction"))
        return solve_finite(as_mdp(mdp), horizon, gamma)
    if checks.choice("method", method, ("auto", *METHODS)) != "auto":
        return METHODS[method](mdp, gamma, **stopping).solve()
    return _fastest(as_mdp(mdp), gamma, stopping).solve()


def evaluate_policy(
    mdp: Problem,
    policy: ArrayLike,
    gamma: float | None = None,
    *,
    horizon: int | None = None,
    method: str = "direct",
    tol: float = 1e-8,
) -> PolicyValue:
    """Return the exact values of a policy.

    Args:
        mdp: An MDP or an environment.
        policy: Action indices, or an (S, A) table of probabilities. With a horizon, it may also
            be (horizon, S) action indices, as `solve` returns.
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Count only this many steps.
        method: "direct", or sweeps: "two-array" or "in-place".
        tol: The largest error allowed of sweeps.
    """
    mdp, gamma = as_mdp(mdp), _discount(gamma, horizon)
    checks.choice("method", method, ("direct", "two-array", "in-place"))
    if horizon is not None:
        v, q = final_values(mdp, horizon, gamma, _timed_table(mdp, np.asarray(policy), horizon))
        return PolicyValue(v, q, start_value(mdp, v))
    if method == "direct":
        v = Chain(mdp, policy_table(mdp, policy)).values(gamma)
    else:
        sweeper = PolicyEvaluation(mdp, policy, gamma, in_place=method == "in-place", tol=tol)
        sweeper.run()
        v = sweeper.v
    with np.errstate(invalid="ignore"):
        return PolicyValue(v, q_from_v(mdp, v, gamma), start_value(mdp, v))


def _discount(gamma: float | None, horizon: int | None) -> float:
    if gamma is None:
        return 0.99 if horizon is None else 1.0
    return checks.number("gamma", gamma, 0, 1)


def _timed_table(mdp: MDP, policy: Array, horizon: int) -> Floats:
    if policy.shape == (horizon, mdp.n_states) and policy.dtype.kind in "iu":
        return np.stack([policy_table(mdp, row) for row in policy])
    return policy_table(mdp, policy)


def _fastest(mdp: MDP, gamma: float, stopping: Stopping) -> Solver:
    """Try the methods that are quick on some large models, moving on where one proves slow."""
    if mdp.n_states <= FEW_STATES:
        return _leaping(PolicyIteration(mdp, gamma, **stopping), stopping)
    solver: Solver
    if gamma < 1 and mdp.extremes.least_going_on > 0.5 and _mixes_quickly(mdp):
        solver = ModifiedPolicyIteration(mdp, gamma, **stopping)
        if _converges_within(solver, 30):
            return solver
    solver = GaussSeidelPolicyIteration(mdp, gamma, **stopping)
    if _converges_within(solver, 150):
        return solver
    return _leaping(_greedy_start(solver, solver.v, stopping), stopping)


def _leaping(solver: Solver, stopping: Stopping) -> Solver:
    """Policy iteration, which on a long chain mends one state a round unless sweeps look ahead."""
    sweeps = 100
    while not _converges_within(solver, solver.iterations + 15) and sweeps < solver.max_iterations:
        v = solver.v
        for _ in range(sweeps):
            v = bellman_optimality(solver.mdp, v, solver.gamma)
        solver, sweeps = _greedy_start(solver, v, stopping), 2 * sweeps
    return solver


def _greedy_start(before: Solver, v: Floats, stopping: Stopping) -> Solver:
    """Policy iteration that takes over from another solver, with the policy greedy for `v`."""
    mdp, undiscounted = before.whole_mdp, before.undiscounted
    policy = undiscounted.proper_policy(v) if undiscounted else greedy_policy(mdp, v, before.gamma)
    policy = np.where(policy < 0, mdp.legal.argmax(axis=1), policy)
    solver = PolicyIteration(mdp, before.gamma, policy=policy, **stopping)
    solver.iterations = before.iterations
    return solver


def _mixes_quickly(mdp: MDP) -> bool:
    """Whether a few steps even out any difference between states, as they do in a random model.

    The error of plain sweeps is then nearly a constant, which the bound can simply subtract.
    """
    p = mdp.continuing[
        np.flatnonzero(mdp.live) * mdp.n_actions + mdp.legal.argmax(axis=1)[mdp.live]
    ]
    ramp = np.linspace(0, 1, mdp.n_states)
    for _ in range(8):
        ramp[mdp.live] = p @ ramp
        if ramp[mdp.live].std() < 0.1:
            return True
    return False


def _converges_within(solver: Solver, steps: int) -> bool:
    while not solver.converged and solver.iterations < steps:
        solver.step()
    return solver.converged
