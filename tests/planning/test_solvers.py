import itertools

import gymnasium as gym
import numpy as np
import pytest
from helpers import random_mdp
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import optimize, sparse

import tabgym
from tabgym import MDP, planning
from tabgym.errors import ConvergenceError, UnboundedError

every_method = pytest.mark.parametrize("method", ["auto", *planning.METHODS])
seeds = st.integers(0, 10**6)


def linear_programme(mdp, gamma):
    """The least v with v(s) ≥ r + γ Σ p v(s′) for every legal pair; None if there is none."""
    rows, rewards = np.zeros((mdp.legal.size, mdp.n_states)), np.zeros(mdp.legal.size)
    for pair, probability, next_state, reward, terminated in zip(*mdp.outcomes, strict=True):
        rows[pair, pair // mdp.n_actions] -= probability
        rows[pair, next_state] += gamma * probability * (not terminated)
        rewards[pair] += probability * reward
    return optimize.linprog(np.ones(mdp.n_states), rows, -rewards, bounds=(None, None)).x


@given(seeds, st.sampled_from([0, 0.5, 0.9, 0.99]), st.sampled_from([0, 0.2, 0.9]))
def test_every_method_agrees_with_a_linear_programme_within_its_bound(seed, gamma, ending):
    mdp = random_mdp(seed, ending=ending)
    truth = linear_programme(mdp, gamma)
    for method in planning.METHODS:
        for tol in (1e-8, 0.1) if gamma < 0.99 else (1e-2,):
            solution = tabgym.solve(mdp, gamma, method=method, tol=tol)
            assert np.abs(solution.v - truth).max() - 1e-11 <= solution.error_bound <= tol, method
            assert mdp.legal[np.arange(6), solution.policy].all()
            earned = tabgym.evaluate_policy(mdp, solution.policy, gamma).v
            assert earned == approx(truth, abs=3 * tol), method


@given(seeds, st.sampled_from([(-3, 0), (-2, 1), (0, 2), (-2, 3)]), st.sampled_from([0.1, 0.4]))
def test_undiscounted_methods_agree_with_trying_every_policy(seed, rewards, ending):
    mdp = random_mdp(seed, 4, 2, ending, rewards=rewards)
    policies = [p for p in np.ndindex(2, 2, 2, 2) if mdp.legal[range(4), p].all()]
    totals = np.array([tabgym.evaluate_policy(mdp, policy, 1).v for policy in policies])
    best = np.where(np.isnan(totals), -np.inf, totals).max(axis=0)
    for method in planning.METHODS:
        if not np.isfinite(best).all():
            with pytest.raises(UnboundedError, match="state"):
                tabgym.solve(mdp, 1, method=method)
            continue
        solution = tabgym.solve(mdp, 1, method=method)
        assert solution.v == approx(best, abs=1e-9), method
        assert tabgym.evaluate_policy(mdp, solution.policy, 1).v == approx(best, abs=1e-9)


@given(seeds)
def test_undiscounted_costs_agree_with_a_linear_programme(seed):
    mdp = random_mdp(seed, ending=0.3, rewards=(-3, 0))
    if (truth := linear_programme(mdp, 1)) is None:
        with pytest.raises(UnboundedError):
            tabgym.solve(mdp, 1)
    else:
        assert tabgym.solve(mdp, 1).v == approx(truth, abs=1e-9)


@given(seeds, st.sampled_from([0.5, 0.9]))
def test_every_way_to_evaluate_a_stochastic_policy_agrees(seed, gamma):
    mdp = random_mdp(seed)
    policy = np.random.default_rng(seed).random(mdp.legal.shape) * mdp.legal
    policy /= policy.sum(axis=1, keepdims=True)
    v = tabgym.evaluate_policy(mdp, policy, gamma).v
    assert planning.bellman_expectation(mdp, v, policy, gamma) == approx(v)
    for how in ({"method": "two-array"}, {"method": "in-place"}, {"horizon": 300}):
        assert tabgym.evaluate_policy(mdp, policy, gamma, **how).v == approx(v, abs=1e-8)


def test_the_bellman_operators_by_hand():
    mdp = MDP.from_dict(
        [[[(1, 1, 1, False)], [(0.5, 0, 0, False), (0.5, 1, 8, True)]], [[(1, 1, 2, False)]]]
    )
    v = [4, 10]
    assert planning.q_from_v(mdp, v, 0.5).tolist() == [[6, 5], [7, -np.inf]]
    assert planning.bellman_optimality(mdp, v, 0.5).tolist() == [6, 7]
    assert planning.bellman_expectation(mdp, v, [[0.5, 0.5], [1, 0]], 0.5).tolist() == [5.5, 7]
    assert planning.advantage(mdp, v, 0.5).tolist() == [[2, 1], [-3, -np.inf]]
    assert planning.bellman_residual(mdp, v, 0.5) == 3
    assert planning.greedy_policy(mdp, [40, 10], 0.5).tolist() == [1, 0]


def test_asynchronous_sweeps_follow_the_given_order():
    chain = MDP.from_dict([[[(1, 1, 0, False)]], [[(1, 2, 0, False)]], [[(1, 2, 8, True)]]])
    for order, v in (("forward", [0, 0, 8]), ("backward", [2, 4, 8]), ([0, 2, 1], [0, 4, 8])):
        assert (
            next(iter(planning.AsynchronousValueIteration(chain, 0.5, order=order))).tolist() == v
        )
    with pytest.raises(ValueError, match="every state"):
        planning.AsynchronousValueIteration(chain, order=[0, 1])


def test_real_time_dp_can_skip_states_that_do_not_matter():
    solver = planning.RealTimeDP(gym.make("Taxi-v4"), 0.99, relevant_only=True)
    assert solver.solve().start_value == approx(6.327464, abs=5e-7)
    assert np.count_nonzero(solver.updates) <= 400


def test_policy_iteration_stops_among_ties():
    solver = planning.PolicyIteration(gym.make("FrozenLake-v1"), 1, max_iterations=30)
    assert solver.solve().start_value == approx(14 / 17)


def test_policy_iteration_from_a_policy_that_never_ends():
    env, always_south = gym.make("Taxi-v4"), np.zeros(500, int)
    assert tabgym.evaluate_policy(env, always_south, 1).start_value == -np.inf
    assert planning.PolicyIteration(env, 1, policy=always_south).solve().start_value == approx(7.93)
    with pytest.raises(UnboundedError, match="state 0"):
        tabgym.evaluate_policy(env, always_south, 1, method="in-place")


@every_method
def test_an_optimal_policy_really_arrives(method):
    env = gym.make("FrozenLake8x8-v1", is_slippery=False)
    policy, state, terminated = tabgym.solve(env, 1, method=method).policy, env.reset()[0], False
    for _ in range(64):
        if not terminated:
            state, _, terminated, *_ = env.step(int(policy[state]))
    assert state == 63


@every_method
def test_an_unbounded_problem_is_refused_naming_a_state(method):
    rows = {"calm": [(1, "calm", 0, True)], "pump": [(1, "pump", 1, False)]}
    with pytest.raises(UnboundedError, match="'pump'"):
        tabgym.solve(MDP.from_function(lambda s, _: rows[s], list(rows), 1), 1, method=method)


def test_a_walled_off_cell_does_not_spoil_the_rest():
    env = gym.make("tabgym/Grid-v0", rows=["SG#."], step_reward=-1, goal_reward=-1)
    assert tabgym.solve(env, 1).v.tolist() == [-1, 0, 0, -np.inf]


@every_method
def test_looping_for_free_beats_paying_to_end(method):
    solution = tabgym.solve(
        MDP.from_dict([[[(1, 0, -1, True)], [(1, 0, 0, False)]]]), 1, method=method
    )
    assert (solution.start_value, solution.policy[0]) == (0, 1)


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_a_run_that_stops_short_raises(gamma):
    with pytest.raises(ConvergenceError, match="after 3 sweeps"):
        tabgym.solve(gym.make("FrozenLake-v1"), gamma, method="value-iteration", max_iterations=3)


def test_a_tolerance_beyond_floating_point_raises():
    with pytest.raises(ConvergenceError, match="raise tol"):
        tabgym.solve(MDP.from_dict([[[(1, 0, 1e12, False)]]]), 0.999, tol=1e-8)


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_a_large_grid_is_solved_by_a_tuned_method(gamma):
    env = gym.make("tabgym/FrozenLakeRandom-v0", size=50, holes=0.05, step_reward=-0.01)
    solution = tabgym.solve(env, gamma)
    assert solution.method == ("gauss-seidel" if gamma < 1 else "topological")
    assert solution.v == approx(tabgym.solve(env, gamma, method="policy-iteration").v, abs=2e-8)


def test_a_large_random_model_is_solved_by_plain_sweeps():
    rng, shape = np.random.default_rng(0), (9000, 3000)
    parts = np.full(45_000, 0.2), rng.integers(3000, size=45_000), np.arange(0, 45_001, 5)
    mdp = MDP.from_arrays(sparse.csr_array(parts, shape), rng.random((3000, 3)))
    solution = tabgym.solve(mdp, 0.99)
    assert solution.method == "modified-policy-iteration"
    assert solution.v == approx(tabgym.solve(mdp, 0.99, method="policy-iteration").v, abs=2e-8)


@pytest.mark.parametrize(
    "options", [{"gamma": 1.5}, {"tol": 0}, {"horizon": 0}, {"method": "value-iteraton"}]
)
def test_nonsense_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tabgym.solve(random_mdp(0), **options)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ([0], "2 actions"),
        ([0, 5], "state 1"),
        ([[1, 1], [1, 0]], "state 0"),
        ([0, 1], r"takes 1 in state 1, where the actions are \[0\]"),
    ],
)
def test_a_bad_policy_is_refused(policy, cause):
    on, end = [(1, 1, 0, False)], [(1, 0, 0, True)]
    with pytest.raises(ValueError, match=cause):
        tabgym.evaluate_policy(MDP.from_dict([[on, end], [end]]), policy)


@pytest.mark.parametrize("method", ["auto", "gauss-seidel", "modified-policy-iteration"])
@pytest.mark.parametrize("step_reward", [0, -1])
def test_the_policy_arrives_from_where_the_values_are_below_the_tolerance(method, step_reward):
    env = gym.make("tabgym/Grid-v0", rows=["S" + "." * 69 + "G"], step_reward=step_reward)
    assert tabgym.solve(env, 0.5, method=method).policy[:70].tolist() == [1] * 70


@pytest.mark.parametrize(("length", "gamma"), [(600, 0.999), (600, 1), (3000, 0.9999)])
def test_a_long_chain_does_not_take_a_round_for_each_state(length, gamma):
    order = np.random.default_rng(0).permutation(length).tolist()
    table = {
        state: [[(1, state, 0.001, True)], [(1, following, 0, False)]]
        for state, following in itertools.pairwise(order)
    }
    mdp = MDP.from_dict(table | {order[-1]: [[(1, 0, 100, True)]]}, start=order[0])
    solution = tabgym.solve(mdp, gamma)
    assert solution.start_value == approx(100 * gamma ** (length - 1))
    assert solution.iterations < length / 5


def test_backward_induction_reads_every_form_of_a_policy():
    mdp = MDP.from_dict([[[(1, 0, 1, False)], [(1, 0, 10, False)]]])
    for policy, totals in (
        ([1], [10, 20]),
        ([[0.5, 0.5]], [5.5, 11]),
        ([[0], [1]], [10, 11]),
        ([[[0, 1]], [[1, 0]]], [1, 11]),
    ):
        assert [v[0] for v, _ in planning.backward_induction(mdp, 2, policy=policy)] == totals
        assert tabgym.evaluate_policy(mdp, policy, horizon=2).start_value == totals[-1]
    with pytest.raises(ValueError, match="not a probability distribution"):
        planning.backward_induction(mdp, 2, policy=np.ones((1, 2)))


def test_the_operators_take_an_id():
    grid, zeros = "tabgym/Gridworld4x4-v0", np.zeros(16)
    assert planning.q_from_v(grid, zeros, 1)[1].tolist() == [-1] * 4
    assert planning.advantage(grid, zeros, 1)[1].tolist() == [-1] * 4
    assert planning.bellman_optimality(grid, zeros, 1)[1] == -1
    assert planning.bellman_expectation(grid, zeros, [0] * 16, 1)[1] == -1
    assert planning.bellman_residual(grid, zeros, 1) == 1
    assert planning.greedy_policy(grid, zeros, 1)[1] == 0
    assert next(planning.backward_induction(grid, 1))[0][1] == -1


@pytest.mark.parametrize("options", [{"horizon": 0}, {"horizon": 4}, {"theta": 0.1}, {"tol": -1}])
def test_a_plan_is_not_evaluated_with_nonsense(options):
    mdp = random_mdp(0)
    with pytest.raises(ValueError, match=next(iter(options))):
        tabgym.evaluate_policy(mdp, tabgym.solve(mdp, horizon=3), **options)
