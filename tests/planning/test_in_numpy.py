"""With no compiler, solvers keep out of long Python loops and are just as right."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from exact import awkward_mdp, floats, policy_value
from scipy import sparse

import tabgym
from tabgym.compiler import TimeInPython, program
from tabgym.planning.chains import elimination
from tabgym.planning.chains.equations import long_run_shares
from tabgym.planning.chains.residual import residual


@pytest.fixture
def always_in_numpy(no_compiler, monkeypatch):
    monkeypatch.setattr(elimination, "FEW_MOVES", 0)
    monkeypatch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)


@pytest.mark.parametrize(
    ("name", "options", "how"),
    [
        ("FrozenLakeRandom", {"size": 100}, {"gamma": 0.99}),
        ("FrozenLakeRandom", {"size": 40, "holes": 0.05, "step_reward": -0.01}, {"gamma": 1}),
        ("FrozenLakeRandom", {"size": 60, "holes": 0.05}, {"criterion": "average"}),
        ("RiverSwim", {"length": 4000}, {"gamma": 0.9999}),
        ("JacksCarRental", {}, {"gamma": 0.9}),
    ],
)
def test_auto_gives_the_same_optimum_with_no_slow_loop(name, options, how, request, monkeypatch):
    mdp = tabgym.MDP.from_env(gym.make(f"tabgym/{name}-v0", **options))
    expected = tabgym.solve(mdp, **how)
    request.getfixturevalue("always_in_numpy")
    loops, run = [], program._run_from_python

    def noting(function, arguments, work):
        loops.append(function.__qualname__)
        run(function, arguments, work)

    monkeypatch.setattr(program, "_run_from_python", noting)
    found = tabgym.solve(mdp, **how)
    slow = {"BlockSweeps.rounds", "_Rounds.run", "Factors.factor", "_add_flows", "_drift"}
    assert not slow & set(loops)
    error = (
        found.start_value - expected.start_value if how.get("gamma") else found.gain - expected.gain
    )
    assert abs(error) <= found.error_bound + expected.error_bound < 1e-5


@pytest.mark.usefixtures("always_in_numpy")
@pytest.mark.parametrize("gamma", [0.5, 1 - 1e-5, 1 - 1e-10, 1 - 1e-13, 1])
def test_a_policys_values_agree_with_exact_fractions(gamma):
    for seed in range(25):
        mdp = awkward_mdp(seed, 1, signs=[(-1, 0), (0, 1), (-1, 0, 1)][seed % 3])
        table = np.random.default_rng(seed).choice([1, 1e-9], mdp.legal.shape) * mdp.legal
        policy = table / table.sum(axis=1, keepdims=True) if seed % 2 else table.argmax(axis=1)
        v = tabgym.evaluate_policy(mdp, policy, gamma).v
        np.testing.assert_allclose(v, floats(policy_value(mdp, policy, gamma)), rtol=1e-9)


@pytest.mark.usefixtures("always_in_numpy")
@pytest.mark.parametrize("up", [0.5, 0.499, 0.3])
def test_a_queue_has_its_geometric_shares(up):
    p = sparse.diags_array([np.full(599, 1 - up), np.full(599, up)], offsets=[-1, 1]).tocsr()
    shares = (up / (1 - up)) ** np.arange(600)
    np.testing.assert_allclose(long_run_shares(p), shares / shares.sum(), rtol=1e-11)


@pytest.mark.usefixtures("always_in_numpy")
@pytest.mark.parametrize("transposed", [False, True])
def test_a_residual_keeps_the_digits_that_cancel(transposed):
    rng = np.random.default_rng(0)
    p, exits = rng.random((12, 12)) * (1 - np.eye(12)) / 12, rng.random(12) / 1e9
    exact_p, exact_exits = (np.vectorize(Fraction, [object])(x) for x in (p, exits))
    system = np.diag(exact_exits + exact_p.sum(axis=1)) - exact_p
    system, r = system.T if transposed else system, rng.random(12)
    x = np.linalg.solve(system.astype(float), r)
    expected = [Fraction(paid) for paid in r] - system @ [Fraction(value) for value in x]
    found = residual(sparse.csr_array(p), exits, r, x, transposed)
    np.testing.assert_allclose(found, expected.astype(float), rtol=1e-11)
