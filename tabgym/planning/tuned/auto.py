"""`method="auto"`: the choice of a method, which may change on the way."""

from typing import Unpack

import numpy as np

from tabgym.compiler.availability import can_compile
from tabgym.mdp import MDP
from tabgym.planning.bellman import bellman_optimality
from tabgym.planning.graphs.band import Band, find_band
from tabgym.planning.methods.average.policy_iteration import AveragePolicyIteration
from tabgym.planning.methods.average.relative_value_iteration import RelativeValueIteration
from tabgym.planning.methods.average.solver import AverageSolver
from tabgym.planning.methods.policy_iteration import PolicyIteration
from tabgym.planning.methods.solver import Solver
from tabgym.planning.methods.sweeper import Stopping
from tabgym.planning.tuned.banded_policy_iteration import BandedPolicyIteration
from tabgym.planning.tuned.gauss_seidel import GaussSeidelPolicyIteration
from tabgym.planning.tuned.modified_policy_iteration import ModifiedPolicyIteration
from tabgym.planning.tuned.topological import TopologicalPolicyIteration
from tabgym.support.aliases import Floats

# These numbers affect only the speed, as every method ends with the same proof.
# Up to this many states, solving for a policy's values outright is cheap.
FEW_STATES = 2000
# A model that really does mix quickly settles in fewer rounds than this.
MIXING_ROUNDS = 30
# Policy iteration that needs more rounds than this is crawling along a chain.
PATIENT_ROUNDS = 15
# With no compiler, loops over more outcomes are too slow, and sweeps get so many rounds.
FEW_OUTCOMES, NUMPY_ROUNDS = 10_000, 100
# Elimination costs a band's width squared for each state, so moves may be no longer than this.
LONGEST_MOVE = 64
# Renumbering the states costs many sweeps, which only a horizon this long pays back.
RENUMBERING_HORIZON = 500


def fastest_solver(mdp: MDP, gamma: float, stopping: Stopping) -> Solver:
    """Try the methods that are quick on some large models, moving on where one proves slow."""
    if len(mdp.outcomes.pair) > FEW_OUTCOMES and not can_compile():
        return _fastest_in_numpy(mdp, gamma, stopping)
    if gamma == 1:
        return TopologicalPolicyIteration(mdp, gamma, **stopping)
    if mdp.n_states <= FEW_STATES:
        return _with_look_ahead(PolicyIteration(mdp, gamma, **stopping), stopping)
    solver: Solver
    # Likely endings pin some values down, so that the error of the sweeps is not a constant.
    if mdp.extremes.least_going_on > 0.5 and _mixes_quickly(mdp):
        solver = ModifiedPolicyIteration(mdp, gamma, **stopping)
        if _converges_within(solver, MIXING_ROUNDS):
            return solver
    if band := _narrow_band(mdp, gamma):
        return BandedPolicyIteration(mdp, gamma, band, **stopping)
    solver = GaussSeidelPolicyIteration(mdp, gamma, **stopping)
    if _converges_briskly(solver):
        return solver
    return _with_look_ahead(_greedy_start(solver, solver.v, stopping), stopping)


def _fastest_in_numpy(mdp: MDP, gamma: float, stopping: Stopping) -> Solver:
    """Use only the methods that work on whole arrays."""
    solver = ModifiedPolicyIteration(mdp, gamma, **stopping)
    if _converges_within(solver, NUMPY_ROUNDS):
        return solver
    return _with_look_ahead(_greedy_start(solver, solver.v, stopping), stopping)


def _with_look_ahead(solver: Solver, stopping: Stopping) -> Solver:
    """Policy iteration, which on a long chain mends one state a round unless sweeps look ahead."""
    sweeps = 100
    while (
        not _converges_within(solver, solver.iterations + PATIENT_ROUNDS)
        and sweeps < solver.max_iterations
    ):
        v = solver.v
        for _ in range(sweeps):
            v = bellman_optimality(solver.mdp, v, solver.gamma)
        solver, sweeps = _greedy_start(solver, v, stopping), 2 * sweeps
    return solver


def _greedy_start(before: Solver, v: Floats, stopping: Stopping) -> Solver:
    """Policy iteration that takes over from another solver, with the policy greedy for `v`."""
    mdp, policy = before.criterion.given_mdp, before.criterion.greedy_policy(v)
    policy = np.where(policy < 0, mdp.legal.argmax(axis=1), policy)
    solver = PolicyIteration(mdp, before.gamma, policy=policy, **stopping)
    solver.iterations = before.iterations
    return solver


def _narrow_band(mdp: MDP, gamma: float) -> Band | None:
    """A band so narrow that elimination, at its width squared, beats sweeping the horizon."""
    horizon = 1 / (1 - gamma)
    longest = min(int(horizon**0.5), LONGEST_MOVE)
    if (band := find_band(mdp, longest)) or horizon < RENUMBERING_HORIZON:
        return band
    return find_band(mdp, longest, renumber=True)


def _mixes_quickly(mdp: MDP) -> bool:
    """Whether a few steps lead from one state to a great many, all over, as in a random model.

    The error of plain sweeps is then nearly a constant, which the bound can simply subtract.
    """
    live, many = np.flatnonzero(mdp.live), min(mdp.n_states // 2, 3000)
    # It tries three origins. In 16 steps a grid reaches some hundreds of states, not thousands.
    for origin in live[np.arange(1, 4) * len(live) // 4]:
        reached = np.array([origin])
        for _ in range(16):
            pairs = reached * mdp.n_actions + mdp.legal[reached].argmax(axis=1)
            is_reached = np.zeros(mdp.n_states, bool)
            is_reached[mdp.continuing_view[pairs].indices] = True
            reached = np.flatnonzero(is_reached)
            if len(reached) >= many:
                return bool(np.ptp(reached) > mdp.n_states / 2)
    return False


def _converges_briskly(solver: Solver) -> bool:
    """Go on for as long as each ten sweeps gain a digit and a half."""
    change = np.inf
    while not _converges_within(solver, solver.iterations + 10):
        if not solver.change < change / 30:
            return False
        change = solver.change
    return True


def _converges_within(solver: Solver, steps: int) -> bool:
    while not solver.converged and solver.iterations < steps:
        solver.step()
    return solver.converged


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
