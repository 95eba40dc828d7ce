"""Finite-horizon planning: the best that can be done in so many steps."""

from collections.abc import Iterator

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.bellman import best_values, expected_values, first_tied, q_from_v
from tabgym.planning.criteria import FiniteHorizon
from tabgym.planning.progress import report_progress
from tabgym.planning.solution import Solution, origin, start_value
from tabgym.support.arrays import Floats

MAX_POLICY_ENTRIES = 200_000_000


def backward_induction(
    mdp: MDP, horizon: int, gamma: float = 1.0, policy: Floats | None = None
) -> Iterator[tuple[Floats, Floats]]:
    """Yield (v, q) with 1, 2, ... `horizon` steps to go.

    They are optimal, or those of `policy`: an (S, A) table, or one for each time step.
    """
    v = np.zeros(mdp.n_states)
    for time in FiniteHorizon(mdp, gamma, horizon).times():
        q = q_from_v(mdp, v, gamma)
        if policy is None:
            v = best_values(mdp, q)
        else:
            v = expected_values(policy if policy.ndim == 2 else policy[time], q)
        yield v, q


def solve_finite(mdp: MDP, horizon: int, gamma: float) -> Solution:
    """The optimal first values, and the optimal action for every time step and state."""
    criterion = FiniteHorizon(mdp, gamma, horizon)
    horizon = criterion.horizon
    if horizon * mdp.n_states > MAX_POLICY_ENTRIES:
        raise ValueError(
            f"a policy for {horizon:,} steps × {mdp.n_states:,} states is past the limit of "
            f"{MAX_POLICY_ENTRIES:,} entries; planning.backward_induction keeps none"
        )
    policy, bound = np.empty((horizon, mdp.n_states), np.int32), 0.0
    later = np.zeros(mdp.n_states)
    for to_go, (v, q) in enumerate(backward_induction(mdp, horizon, gamma), 1):
        policy[-to_go] = first_tied(mdp, q, later, gamma)
        bound, later = criterion.bound_after(v, later, bound), v
        report_progress(to_go / horizon)
    return Solution(
        v,
        q,
        start_value(mdp, v),
        policy,
        bound,
        horizon,
        "backward-induction",
        **origin(mdp, gamma),
    )


def final_values(
    mdp: MDP, horizon: int, gamma: float = 1.0, policy: Floats | None = None
) -> tuple[Floats, Floats]:
    """The last of `backward_induction`, skipping the sweeps after which nothing changes."""
    before = None
    for v, q in backward_induction(mdp, horizon, gamma, policy):
        if (policy is None or policy.ndim == 2) and np.array_equal(v, before):  # type: ignore[arg-type]
            return v, q
        before = v
    return v, q
