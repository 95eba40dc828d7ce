"""With `theta`, the book's methods agree with their boxes, written out here a state at a time."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import random_mdp
from pytest import approx  # noqa: PT013

import tabgym
from tabgym import MDP, planning
from tabgym.errors import ConvergenceError

GAMMA, THETA = 0.9, 0.01
models = pytest.mark.parametrize("mdp", [random_mdp(seed) for seed in range(8)])
every_method = pytest.mark.parametrize("method", planning.METHODS)


def q(mdp, v, s, a):
    outcomes = zip(*mdp.outcomes, strict=True)
    pair = s * mdp.n_actions + a
    return sum(p * (r + GAMMA * v[to] * (not end)) for i, p, to, r, end in outcomes if i == pair)


def greedy(mdp, v):
    return [
        max(np.flatnonzero(row), key=lambda a: q(mdp, v, s, a)) for s, row in enumerate(mdp.legal)
    ]


def sweep_until_theta(v, update, in_place=True):
    sweeps, delta = 0, np.inf
    while delta >= THETA:
        sweeps, delta, source = sweeps + 1, 0, v if in_place else v.copy()
        for s in range(len(v)):
            old, v[s] = v[s], update(source, s)
            delta = max(delta, abs(old - v[s]))
    return sweeps


@models
@pytest.mark.parametrize("method", ["in-place", "two-array"])
def test_policy_evaluation(mdp, method):
    v, policy = np.zeros(mdp.n_states), mdp.legal.argmax(axis=1)
    sweep_until_theta(v, lambda v, s: q(mdp, v, s, policy[s]), method == "in-place")
    found = tabgym.evaluate_policy(mdp, policy, GAMMA, method=method, theta=THETA)
    assert found.v == approx(v, abs=1e-12)


@models
@pytest.mark.parametrize("method", ["asynchronous", "value-iteration"])
def test_value_iteration(mdp, method):
    v = np.zeros(mdp.n_states)
    sweeps = sweep_until_theta(
        v,
        lambda v, s: max(q(mdp, v, s, a) for a in np.flatnonzero(mdp.legal[s])),
        method == "asynchronous",
    )
    solution = tabgym.solve(mdp, GAMMA, method=method, theta=THETA)
    assert solution.v == approx(v, abs=1e-12)
    assert (solution.iterations, solution.policy.tolist()) == (sweeps, greedy(mdp, v))


@models
def test_policy_iteration(mdp):
    first = mdp.legal.argmax(axis=1).tolist()
    v, policies = np.zeros(mdp.n_states), [None, first]
    while policies[-1] != policies[-2]:
        sweep_until_theta(v, lambda v, s: q(mdp, v, s, policies[-1][s]))
        policies.append(greedy(mdp, v))
    solver = planning.PolicyIteration(mdp, GAMMA, policy=first, theta=THETA)
    assert [solver.policy.tolist() for _ in solver] == policies[1:-1]
    assert solver.solve().v == approx(v, abs=1e-12)


@models
def test_truncated_policy_iteration(mdp):
    v, solver = np.zeros(mdp.n_states), planning.TruncatedPolicyIteration(mdp, GAMMA, sweeps=2)
    for _ in range(3):
        policy = greedy(mdp, v)
        for _ in range(1 + 2):
            v = [q(mdp, v, s, a) for s, a in enumerate(policy)]
        solver.step()
        assert solver.v == approx(v, abs=1e-12)


def test_a_change_equal_to_theta_does_not_stop_the_sweeps():
    # The values go 1, 1.5, 1.75, 1.875 on their way to 2.
    loop = MDP.from_dict([[[(1, 0, 1, False)]]])
    solution = tabgym.solve(loop, 0.5, method="value-iteration", theta=0.25)
    assert (solution.start_value, solution.iterations) == (1.875, 4)
    assert solution.error_bound == approx(0.125)


@models
@every_method
def test_the_bound_holds_wherever_theta_stops(mdp, method):
    exact = tabgym.solve(mdp, GAMMA, tol=1e-11).v
    for theta in (10, 0.1):
        solution = tabgym.solve(mdp, GAMMA, method=method, theta=theta)
        assert np.abs(solution.v - exact).max() - 1e-11 <= solution.error_bound < np.inf


@every_method
def test_theta_without_a_discount(method):
    solution = tabgym.solve(gym.make("FrozenLake-v1"), 1, method=method, theta=1e-9)
    assert solution.start_value == approx(14 / 17, abs=1e-6)
    walled = gym.make("tabgym/Grid-v0", rows=["SG#."], step_reward=-1, goal_reward=-1)
    assert tabgym.solve(walled, 1, method=method, theta=0.1).v.tolist() == [-1, 0, 0, -np.inf]
    free_loop = MDP.from_dict([[[(1, 0, -1, True)], [(1, 0, 0, False)]]])
    solution = tabgym.solve(free_loop, 1, method=method, theta=0.1)
    assert (solution.start_value, solution.policy[0]) == (0, 1)


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_a_theta_that_is_not_reached_raises(method):
    with pytest.raises(ConvergenceError, match="theta=1e-09 after 3 sweeps"):
        tabgym.solve(gym.make("FrozenLake-v1"), method=method, theta=1e-9, max_iterations=3)


def test_a_theta_that_would_do_nothing_is_refused():
    mdp = random_mdp(0)
    for options in ({}, {"horizon": 5}, {"method": "value-iteration", "theta": 0}):
        with pytest.raises(ValueError, match="theta"):
            tabgym.solve(mdp, **{"theta": 0.1} | options)
    with pytest.raises(ValueError, match="in-place"):
        tabgym.evaluate_policy(mdp, mdp.legal.argmax(axis=1), theta=0.1)


@pytest.mark.parametrize(
    ("cls", "options"),
    [
        (planning.PolicyEvaluation, {"in_place": True}),
        (planning.AsynchronousValueIteration, {"order": "random", "seed": 3}),
        (planning.ModifiedPolicyIteration, {"sweeps": 2}),
        (planning.RealTimeDP, {"relevant_only": True, "seed": 3}),
    ],
)
def test_settings_start_the_same_run_afresh(cls, options):
    env = gym.make("FrozenLake-v1")
    first = cls(env, gamma=GAMMA, theta=1e-3, **options)
    assert np.array_equal(list(first), list(cls(env, **first.settings())))
