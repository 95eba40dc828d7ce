"""The choice of a method for the average reward."""

from typing import Unpack

import numpy as np

from tabgym.mdp import MDP
from tabgym.planning.average.linear_programming import AverageLinearProgramming
from tabgym.planning.average.policy_iteration import AveragePolicyIteration
from tabgym.planning.average.relative_value_iteration import RelativeValueIteration
from tabgym.planning.average.solver import AverageSolver
from tabgym.planning.sweeper import Stopping

AVERAGE_METHODS: dict[str, type[AverageSolver]] = {
    solver.name: solver
    for solver in (AveragePolicyIteration, RelativeValueIteration, AverageLinearProgramming)
}


def fastest_average_solver(mdp: MDP, **stopping: Unpack[Stopping]) -> AverageSolver:
    """Sweep for as long as that pays, and then turn to policy iteration.

    Sweeps pay while they even out the states quickly, as in a random model, or keep changing the
    policy, as they do while news of a reward crosses a map.
    """
    sweeper = RelativeValueIteration(mdp, **stopping)
    spread, policy = np.inf, sweeper.best_policy()
    for _ in sweeper:
        if sweeper.iterations % 3 != 1:
            continue
        spread, spread_before = np.ptp(sweeper.growth[mdp.live]), spread
        policy, policy_before = sweeper.best_policy(), policy
        is_changing = (policy != policy_before).mean() > 1e-3
        may_be_crossing = is_changing and sweeper.iterations < 10 * mdp.n_states**0.5
        if spread > 0.75 * spread_before and not may_be_crossing:
            return AveragePolicyIteration(mdp, policy=policy, **stopping)
    return sweeper
