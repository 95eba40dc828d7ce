"""The values of a fixed policy are right at any scale, however badly its chain is conditioned."""

import numpy as np
import pytest
from exact import awkward_mdp, floats, policy_value
from scipy import sparse

import tabgym
from tabgym import MDP
from tabgym.compiler import Program, Stopped, TimeInPython
from tabgym.errors import ConvergenceError
from tabgym.planning.chains.equations import long_run_shares, solve_chain


def drifting_walk(size, step_reward=0.0):
    """The only exit, which pays 1, is to the left of state 0, and the walk drifts right."""
    table = {
        s: {
            0: [
                (0.3, max(s - 1, 0), float(s == 0) + step_reward, s == 0),
                (0.7, min(s + 1, size - 1), step_reward, False),
            ]
        }
        for s in range(size)
    }
    return MDP.from_dict(table, size - 1)


def random_chain(size, seed=0):
    rng = np.random.default_rng(seed)
    targets = rng.integers(size, size=(size, 4))
    targets[:, 0] = (np.arange(size) + 1) % size
    chances = rng.dirichlet(np.ones(4), size)
    return sparse.csr_array((chances.ravel(), targets.ravel(), 4 * np.arange(size + 1)))


@pytest.mark.parametrize("gamma", [0.5, 1 - 1e-12, 1])
@pytest.mark.parametrize("scale", [1e-12, 1e-4, 1, 1e12])
def test_values_agree_with_exact_fractions(gamma, scale):
    for seed in range(25):
        mdp = awkward_mdp(seed, scale, signs=[(-1, 0), (0, 1), (-1, 0, 1)][seed % 3])
        table = np.random.default_rng(seed).choice([1, 1e-9], mdp.legal.shape) * mdp.legal
        policy = table / table.sum(axis=1, keepdims=True) if seed % 2 else table.argmax(axis=1)
        v = tabgym.evaluate_policy(mdp, policy, gamma).v
        np.testing.assert_allclose(v, floats(policy_value(mdp, policy, gamma)), rtol=1e-9)


@pytest.mark.parametrize("size", [40, 44, 100, 3000])
def test_a_walk_that_drifts_from_its_exit_still_gets_there(size):
    v = tabgym.evaluate_policy(drifting_walk(size), np.zeros(size, int), 1).v
    np.testing.assert_allclose(v, 1, rtol=1e-11)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("size", [1, 60, 700])
def test_equations_agree_with_a_dense_solver(size, transposed):
    block = random_chain(size)
    links = sparse.eye_array(size) * 0.05
    p = sparse.block_array(
        [[0.9 * block, links, None], [None, 0 * links, links], [None, None, 0.8 * block]]
    ).tocsr()
    r = np.random.default_rng(0).normal(size=(3 * size, 2))
    x = solve_chain(p, 1 - p.sum(axis=1), r, transposed=transposed)
    expected = np.linalg.solve(np.eye(3 * size) - (p.T if transposed else p).toarray(), r)
    np.testing.assert_allclose(x, expected, atol=1e-12)


@pytest.mark.parametrize("size", [50, 3000])
def test_the_stationary_distribution_of_a_queue_is_geometric(size):
    p = sparse.diags_array([np.full(size - 1, 0.25), np.full(size - 1, 0.5)], offsets=[-1, 1])
    shares = long_run_shares(p.tocsr())[::-1][:900]
    np.testing.assert_allclose(shares, 0.5 ** np.arange(1, len(shares) + 1), rtol=1e-12)


def test_the_stationary_distribution_of_a_large_random_chain_is_unchanged_by_a_step():
    p = random_chain(5000)
    shares = long_run_shares(p)
    np.testing.assert_allclose(shares @ p, shares, rtol=1e-12)
    assert shares.sum() == pytest.approx(1)


def test_every_kernel_compiles_and_passes_the_checks(monkeypatch):
    monkeypatch.setattr(Program, "always_checked", True)
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(Stopped, "__init__", lambda _, place, undo: pytest.fail(place))
    monkeypatch.setattr("tabgym.compiler.program.NotCompilableError", pytest.fail)
    test_a_walk_that_drifts_from_its_exit_still_gets_there(3000)
    test_the_stationary_distribution_of_a_queue_is_geometric(3000)
    test_equations_agree_with_a_dense_solver(700, True)
    test_shaped_rewards_add_up_to_the_change_in_potential(50)


def shaped_walk(size):
    """The drifting walk, in which a step left pays 1 and a step right costs 1."""
    table = {
        s: {
            0: [
                (0.3, max(s - 1, 0), 1.0, s == 0),
                (0.7, min(s + 1, size - 1), -float(s < size - 1), False),
            ]
        }
        for s in range(size)
    }
    return MDP.from_dict(table, size - 1)


@pytest.mark.parametrize("size", [20, 40, 50])
def test_shaped_rewards_add_up_to_the_change_in_potential(size):
    v = tabgym.evaluate_policy(shaped_walk(size), np.zeros(size, int), 1).v
    np.testing.assert_allclose(v, np.arange(size) + 1, rtol=1e-9)


@pytest.mark.parametrize("size", [150, 1000])
def test_a_total_that_rounding_hides_is_refused(size):
    with pytest.raises(ConvergenceError, match=r"cancel.*smaller gamma"):
        tabgym.evaluate_policy(shaped_walk(size), np.zeros(size, int), 1)


def test_a_cost_too_large_for_a_float_is_minus_infinity():
    v = tabgym.evaluate_policy(drifting_walk(1000, -1.0), np.zeros(1000, int), 1).v
    assert (v == -np.inf).all()


@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_random_chain_with_one_rare_exit_needs_no_elimination(transposed, monkeypatch):
    monkeypatch.setattr("tabgym.planning.chains.pattern.MAX_ENTRIES", 0)
    p, exits = random_chain(2000), 1e-30 * (np.arange(2000) == 7)
    shares = long_run_shares(p)
    x = solve_chain(p, exits, np.ones(2000), transposed=transposed)
    np.testing.assert_allclose(
        x, 1e30 / shares[7] * (2000 * shares if transposed else 1), rtol=1e-11
    )


def test_a_chain_too_slow_to_iterate_and_too_large_to_eliminate_is_refused(monkeypatch):
    half, bridge = random_chain(600), 1e-30 * sparse.eye_array(600)
    p, exits = sparse.block_array([[half, bridge], [bridge, half]]).tocsr(), np.full(1200, 1e-30)
    r = np.repeat([3e-30, 0], 600)
    np.testing.assert_allclose(solve_chain(p, exits, r), np.repeat([2, 1], 600), rtol=1e-12)
    monkeypatch.setattr("tabgym.planning.chains.pattern.MAX_ENTRIES", 0)
    with pytest.raises(ConvergenceError, match="smaller gamma"):
        solve_chain(p, exits, r)


@pytest.mark.parametrize("paying", [slice(1), slice(None)], ids=["one state", "all states"])
def test_a_wide_map_keeps_the_digits_of_its_smallest_values(paying, monkeypatch):
    monkeypatch.setattr("tabgym.planning.chains.equations.NARROW", 10)
    line = sparse.diags_array([np.full(39, 0.1)] * 2, offsets=[-1, 1])
    p, r = sparse.kronsum(line, line).tocsr(), np.zeros(1600)
    r[paying] = 1
    expected = r
    for _ in range(300):
        expected = r + p @ expected
    np.testing.assert_allclose(solve_chain(p, 1 - p.sum(axis=1), r), expected, rtol=1e-12)
