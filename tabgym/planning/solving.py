"""`solve`, which hands a problem to a method."""

from tabgym.planning.methods import (
    AsynchronousValueIteration,
    PolicyIteration,
    PrioritizedValueIteration,
    RealTimeDP,
    TruncatedPolicyIteration,
    ValueIteration,
)
from tabgym.planning.methods.backward_induction import solve_finite
from tabgym.planning.problem import Problem, as_mdp, discount
from tabgym.planning.solution import Solution
from tabgym.planning.solver import Solver
from tabgym.planning.sweeper import Stopping
from tabgym.planning.tuned import (
    GaussSeidelPolicyIteration,
    ModifiedPolicyIteration,
    fastest_solver,
)
from tabgym.support import checks

METHODS: dict[str, type[Solver]] = {
    solver.name: solver
    for solver in (
        PolicyIteration,
        TruncatedPolicyIteration,
        ValueIteration,
        AsynchronousValueIteration,
        PrioritizedValueIteration,
        RealTimeDP,
        ModifiedPolicyIteration,
        GaussSeidelPolicyIteration,
    )
}


def solve(
    mdp: Problem,
    gamma: float | None = None,
    *,
    horizon: int | None = None,
    method: str = "auto",
    tol: float = 1e-8,
    theta: float | None = None,
    max_iterations: int = 100_000,
) -> Solution:
    """Return the optimal values and policy of a problem.

    Args:
        mdp: An MDP, an environment or an id. A time limit counts only if given as `horizon`.
        gamma: The discount: by default 0.99, or 1 with a horizon.
        horizon: Plan for this many steps, by backward induction.
        method: "auto", or a key of `planning.METHODS`.
        tol: For γ < 1, the largest error allowed in any value.
        theta: Stop a named method by the book's rule, Δ < θ, instead of by `tol`, and return its
            values as they stand.
        max_iterations: The most sweeps to make.

    Raises:
        ConvergenceError: If `tol` was not reached.
        UnboundedError: If γ = 1 and some total reward is not finite.
    """
    gamma = discount(gamma, horizon)
    stopping = Stopping(tol=checks.positive("tol", tol), theta=theta, max_iterations=max_iterations)
    if theta is not None and (method == "auto" or horizon is not None):
        raise ValueError("theta needs a named method, such as value-iteration, and no horizon")
    if horizon is not None:
        checks.choice("method for a horizon", method, ("auto", "backward-induction"))
        return solve_finite(as_mdp(mdp), horizon, gamma)
    if checks.choice("method", method, ("auto", *METHODS)) != "auto":
        return METHODS[method](mdp, gamma, **stopping).solve()
    return fastest_solver(as_mdp(mdp), gamma, stopping).solve()
