"""The values of a fixed policy are right at any scale, however badly its chain is conditioned."""

import numpy as np
import pytest
from exact import awkward_mdp, floats, policy_value
from scipy import sparse

import tabgym
from tabgym import MDP
from tabgym.compiler import Program, Stopped, TimeInPython
from tabgym.planning.chains import solve_chain, stationary_distribution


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
    shares = stationary_distribution(p.tocsr())[::-1][:900]
    np.testing.assert_allclose(shares, 0.5 ** np.arange(1, len(shares) + 1), rtol=1e-12)


def test_the_stationary_distribution_of_a_large_random_chain_is_unchanged_by_a_step():
    p = random_chain(5000)
    shares = stationary_distribution(p)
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
