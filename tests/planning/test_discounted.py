"""γ < 1 and the finite horizon at any scale, against exact fractions."""

from fractions import Fraction

import exact
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse

import tabgym
from tabgym import MDP, planning
from tabgym.compiler import Program, Stopped, TimeInPython
from tabgym.planning.tuned.auto import fastest_solver
from tabgym.planning.tuned.banded_policy_iteration import BandedPolicyIteration
from tabgym.support import threads

every_method = pytest.mark.parametrize("method", ["auto", *planning.METHODS])
SCALES = (1e-12, 1e-5, 1.0, 3e4, 1e12)


def assert_exact(solution, mdp, gamma):
    truth = exact.optimum(mdp, gamma)
    error = max(abs(Fraction(v) - best) for v, best in zip(solution.v, truth, strict=True))
    assert error <= solution.error_bound
    size = np.abs(exact.floats(truth)).max() + mdp.extremes.reward
    assert solution.error_bound <= 2e-10 * size
    earned = exact.floats(exact.policy_value(mdp, solution.policy, gamma))
    assert earned == approx(exact.floats(truth), abs=1e-9 * size, rel=0)


@every_method
@pytest.mark.parametrize("seed", range(6))
def test_scaling_the_rewards_scales_the_values_and_keeps_the_policy(method, seed):
    gamma, policies = (0.5, 0.9)[seed % 2], set()
    for scale in SCALES:
        mdp = exact.awkward_mdp(seed, scale, rare=1e-3)
        solution = tabgym.solve(mdp, gamma, method=method)
        assert_exact(solution, mdp, gamma)
        policies.add(tuple(solution.policy))
    assert len(policies) == 1


@pytest.mark.parametrize("gamma", [0, 0.99, 0.9997, 1 - 1e-7, 1 - 1e-12])
def test_the_bound_holds_however_near_gamma_is_to_1(gamma):
    for seed in range(25):
        mdp = exact.awkward_mdp(seed, SCALES[seed % 5], ending=0.25 * (seed % 2))
        assert_exact(tabgym.solve(mdp, gamma), mdp, gamma)


@pytest.mark.parametrize("method", ["auto", "value-iteration", "gauss-seidel"])
def test_money_sized_costs_need_no_tol(method):
    row = [[(0.5, 0, -3000, False), (0.5, 1, -7000, False)]]
    solution = tabgym.solve(MDP.from_dict([row, row]), 0.9997, method=method)
    assert solution.v == approx([-5000 / 0.0003] * 2, abs=0.005, rel=0)


def test_a_given_tol_is_absolute_and_needs_no_long_double(monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)
    for tol in (None, 1e-10):
        solution = tabgym.solve("tabgym/JacksCarRental-v0", 0.99, tol=tol)
        assert solution.start_value == approx(5041.039, abs=5e-4)
    assert solution.error_bound <= 1e-10


@every_method
@pytest.mark.parametrize("large", [1e12, -1e12])
def test_small_values_are_not_lost_beside_an_unrelated_large_one(method, large):
    mdp = MDP.from_dict(
        [
            [[(1, 0, 1e-9, True)], [(1, 1, 0, False)], [(1, 0, -1e15, False)]],
            [[(0.5, 1, 0, False), (0.5, 0, 4e-9, True)]],
            [[(1, 2, large, False)]],
            [[(1, 3, 0, False)]],
        ]
    )
    solution = tabgym.solve(mdp, 0.9, method=method)
    assert solution.v == approx([1.8e-9 / 0.55, 2e-9 / 0.55, 10 * large, 0], rel=1e-9, abs=1e-300)
    assert solution.policy[0] == 1


@pytest.mark.parametrize("scale", SCALES)
def test_a_horizon_is_exact_at_any_scale(scale):
    for seed in range(8):
        mdp = exact.awkward_mdp(seed, scale, rare=1e-3)
        chains = [exact.chain_of(mdp, policy) for policy in exact.policies(mdp)]
        v = np.zeros(mdp.n_states, object)
        for _ in range(4):
            v = np.max([np.array(r) + np.array(p) @ v for p, r in chains], axis=0)
        solution = tabgym.solve(mdp, horizon=4)
        assert np.abs(solution.v - exact.floats(v)).max() <= solution.error_bound <= 1e-11 * scale
        unscaled = tabgym.solve(exact.awkward_mdp(seed, rare=1e-3), horizon=4)
        assert (solution.policy == unscaled.policy).all()


@pytest.mark.parametrize("scale", SCALES)
def test_sweeps_evaluate_a_policy_at_any_scale(scale):
    mdp = MDP.from_dict([[[(1, 0, scale, False)]], [[(1, 1, 1e15, True)]]])
    for in_place in (False, True):
        *_, v = planning.PolicyEvaluation(mdp, [0, 0], 0.9, in_place=in_place)
        assert v == approx([10 * scale, 1e15], rel=1e-9, abs=0)


def test_a_methods_own_options_pass_through():
    solved = [
        tabgym.solve("FrozenLake-v1", method="modified-policy-iteration", sweeps=sweeps)
        for sweeps in (0, 5)
    ]
    assert [each.start_value for each in solved] == approx([0.542026] * 2, abs=1e-6)
    assert solved[1].iterations < solved[0].iterations / 3
    with pytest.raises(TypeError, match="sweeps belongs to method='truncated-policy-iteration'"):
        tabgym.solve("FrozenLake-v1", sweeps=5)
    with pytest.raises(TypeError, match=r"no option 'sweps'.*takes sweeps"):
        tabgym.solve("FrozenLake-v1", method="modified-policy-iteration", sweps=5)


@pytest.mark.parametrize("how", [{}, {"horizon": 5}])
def test_progress_is_shown_when_asked_for(how, capsys):
    tabgym.solve("FrozenLake-v1", **how)
    assert not capsys.readouterr().err
    tabgym.solve("FrozenLake-v1", progress=True, **how)
    assert "100%" in capsys.readouterr().err


def walk(states, jumps, *, resets=False, shuffled=False):
    """Three actions, each with its own chances of some short jumps."""
    rng = np.random.default_rng(0)
    names = rng.permutation(states) if shuffled else np.arange(states)
    following = np.clip(np.arange(states).repeat(3)[:, None] + jumps, 0, states - 1)
    if resets:
        following[::3] = states // 2
    rows = (3 * names[:, None] + np.arange(3)).repeat(len(jumps))
    chances = rng.dirichlet(np.ones(len(jumps)), 3 * states).ravel()
    p = sparse.csr_array((chances, (rows, names[following].ravel())), (3 * states, states))
    return MDP.from_arrays(p, rng.normal(size=(states, 3)), terminal=[7], terminal_pays=False)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("resets", [False, True])
def test_a_thin_model_is_solved_along_its_band(resets, shuffled):
    mdp = walk(2500, [-3, -1, 0, 2], resets=resets, shuffled=shuffled)
    solver = fastest_solver(mdp, 0.9997, {})
    assert isinstance(solver, BandedPolicyIteration)
    solution, plain = solver.solve(), tabgym.solve(mdp, 0.9997, method="policy-iteration")
    assert solver.v == approx(plain.v, rel=1e-9)
    assert (solution.policy == plain.policy).all()


def test_the_banded_kernels_compile_and_pass_the_checks(monkeypatch):
    monkeypatch.setattr(Program, "always_checked", True)
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(Stopped, "__init__", lambda _, place, undo: pytest.fail(place))
    monkeypatch.setattr("tabgym.compiler.program.NotCompilableError", pytest.fail)
    mdp = walk(2500, [-3, -1, 0, 2], resets=True)
    solver = fastest_solver(mdp, 0.9997, {})
    solver.run()
    assert planning.bellman_residual(mdp, solver.v, 0.9997) < 1e-9


def test_sweeps_converge_after_giving_up_overshooting(monkeypatch):
    monkeypatch.setattr("tabgym.planning.tuned.gauss_seidel.MOST_SETBACKS", 0)
    rng, states = np.random.default_rng(0), 90
    group = rng.permutation(states) % 3
    p = sparse.csr_array(((group[:, None] + 1) % 3 == group) / 30)
    r = rng.normal(size=(states, 1))
    solver = planning.GaussSeidelPolicyIteration(MDP.from_arrays(p, r), 0.999)
    truth = np.linalg.solve(np.eye(states) - 0.999 * p.toarray(), r[:, 0])
    assert solver.solve().v == approx(truth, abs=1e-8)
    assert not solver.model.overshoots


def test_the_number_of_cores_changes_no_bit(monkeypatch):
    rng, states, results = np.random.default_rng(0), 30_000, set()
    parts = np.full(40 * states, 0.1), rng.integers(states, size=40 * states)
    p, r = sparse.csr_array((*parts, np.arange(0, 40 * states + 1, 10))), rng.random((states, 4))
    for cores in (1, 3):
        monkeypatch.setattr(threads, "usable_cores", lambda cores=cores: cores)
        mdp = MDP.from_arrays(p, r)
        solution = tabgym.solve(mdp, 0.99)
        results.add(solution.q.tobytes())
    assert len(mdp.slabs) > 1
    assert len(results) == 1
    assert (r + 0.99 * (p @ solution.v).reshape(r.shape)).max(axis=1) == approx(solution.v, 1e-10)
