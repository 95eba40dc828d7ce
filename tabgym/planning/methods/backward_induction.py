"""Finite-horizon planning: the best that can be done in so many steps."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from tabgym.envs.factory import Problem, as_mdp
from tabgym.mdp import MDP
from tabgym.planning.bellman import best_values, expected_values, q_from_v
from tabgym.planning.criteria.finite import FiniteHorizon
from tabgym.planning.greedy import first_tied
from tabgym.planning.progress import report_progress
from tabgym.planning.results.policy_value import start_value, value_fields
from tabgym.planning.results.solution import Solution
from tabgym.policies.door import policy_table
from tabgym.support.aliases import Floats

MAX_POLICY_ENTRIES = 200_000_000


def backward_induction(
    mdp: Problem, horizon: int, gamma: float = 1.0, policy: ArrayLike | None = None
) -> Iterator[tuple[Floats, Floats]]:
    """Work back from the end of a finite horizon, keeping only the present values.

    Args:
        mdp: An MDP, an environment or an id.
        horizon: The number of steps.
        gamma: The discount.
        policy: A policy to evaluate in place of the optimal one. It is action indices or an (S, A)
            table of probabilities, or either of those for each time step.

    Returns:
        An iterator over the pairs (v, q) with 1, 2, ... `horizon` steps to go.
    """
    mdp = as_mdp(mdp)
    table = None if policy is None else policy_table(mdp, policy, horizon)
    return _sweeps(mdp, horizon, gamma, table)


def _sweeps(
    mdp: MDP, horizon: int, gamma: float, table: Floats | None
) -> Iterator[tuple[Floats, Floats]]:
    v = np.zeros(mdp.n_states)
    for time in FiniteHorizon(mdp, gamma, horizon).times():
        q = q_from_v(mdp, v, gamma)
        if table is None:
            v = best_values(mdp, q)
        else:
            v = expected_values(table if table.ndim == 2 else table[time], q)
        yield v, q


@np.errstate(over="ignore", invalid="ignore")
def solve_finite(mdp: MDP, horizon: int, gamma: float) -> Solution:
    """The optimal first values, and the optimal action for every time step and state."""
    criterion = FiniteHorizon(mdp, gamma, horizon)
    horizon = criterion.horizon
    if horizon * mdp.n_states > MAX_POLICY_ENTRIES:
        raise ValueError(
            f"a policy for {horizon:,} steps x {mdp.n_states:,} states is past the limit of "
            f"{MAX_POLICY_ENTRIES:,} entries: use planning.backward_induction, which keeps none"
        )
    policy, bound = np.empty((horizon, mdp.n_states), np.int32), 0.0
    later = np.zeros(mdp.n_states)
    for to_go, (v, q) in enumerate(backward_induction(mdp, horizon, gamma), 1):
        policy[-to_go] = first_tied(mdp, q, later, gamma)
        bound, later = criterion.bound_after(v, later, bound), v
        report_progress(to_go / horizon)
    return Solution(
        **value_fields(mdp, gamma, v, q),
        policy=policy,
        error_bound=bound,
        iterations=horizon,
        method="backward-induction",
    )


def earned_within(mdp: MDP, horizon: int, gamma: float = 1.0, table: Floats | None = None) -> float:
    """What a policy, or else the best one, expects from the start in so many steps."""
    return start_value(mdp, final_values(mdp, horizon, gamma, table)[0])


def final_values(
    mdp: MDP, horizon: int, gamma: float = 1.0, table: Floats | None = None
) -> tuple[Floats, Floats]:
    """The last of `backward_induction`, for a `table` that has been checked already.

    The sweeps after which nothing changes are skipped.
    """
    before, is_timed = np.zeros(mdp.n_states), table is not None and table.ndim == 3
    for v, q in _sweeps(mdp, horizon, gamma, table):
        if not is_timed and np.array_equal(v, before):
            return v, q
        before = v
    return v, q
