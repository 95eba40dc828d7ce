"""Optimal control at γ = 1, beside exact fractions and hand calculations."""

import math
from fractions import Fraction

import exact
import gymnasium as gym
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.sparse.csgraph import connected_components

import tabgym
from tabgym import MDP, planning
from tabgym.compiler import TimeInPython
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.mdp.reachability import mix
from tabgym.planning.criteria.total.iteration import ComponentIteration
from tabgym.planning.criteria.total.precise import TooMuchWorkError
from tabgym.planning.graphs import components

METHODS = ["auto", *planning.METHODS]
every_method = pytest.mark.parametrize("method", METHODS)
every_sign = pytest.mark.parametrize("signs", [(0, 1), (-1, 0), (-1, 0, 1), (-1, 0, 0, 0, 0, 1)])


def assert_within_bound(mdp, solution, truth):
    earned = exact.policy_value(mdp, solution.policy, 1)
    for found, best, got in zip(solution.v, truth, earned, strict=True):
        if math.isfinite(best):
            assert abs(Fraction(found) - best) <= solution.error_bound
            assert abs(Fraction(found) - got) <= solution.error_bound
        else:
            assert found == -np.inf


@every_sign
def test_the_values_and_the_policy_are_within_a_tight_bound_at_any_scale(signs):
    solved = 0
    for seed in range(50):
        scale = 10.0 ** (seed % 25 - 12)
        mdp = exact.awkward_mdp(seed, scale, signs)
        truth = exact.optimum(mdp, 1)
        if math.inf in truth or not np.isfinite(exact.floats(truth)[mdp.reachable]).all():
            with pytest.raises(UnboundedError):
                tabgym.solve(mdp, 1)
            continue
        # HiGHS refuses some of these, as it cannot handle such small probabilities.
        methods = [method for method in METHODS if method != "linear-programming"]
        for method in ("auto", methods[seed % len(methods)]):
            solution = tabgym.solve(mdp, 1, method=method)
            assert_within_bound(mdp, solution, truth)
            size = max((abs(value) for value in truth if math.isfinite(value)), default=0)
            assert solution.error_bound <= 1e-9 * max(size, scale)
        solved += 1
    assert solved > 20


@every_sign
def test_scaling_the_rewards_scales_the_values_and_keeps_the_policy(signs):
    for seed in range(25):
        try:
            plain = tabgym.solve(exact.awkward_mdp(seed, 1, signs, rare=1e-3), 1)
        except UnboundedError:
            continue
        for scale in (1e-12, 3e-5, 1e12):
            scaled = tabgym.solve(exact.awkward_mdp(seed, scale, signs, rare=1e-3), 1)
            assert scaled.v / scale == approx(plain.v, rel=1e-10, abs=1e-12)
            assert scaled.policy.tolist() == plain.policy.tolist()


def drifting_walk(length, step=0.0, prize=1.0, quit_for=None):
    """Each step leads away from the only exit with a chance of 0.7."""
    table = []
    for state in range(length):
        down = (0.3, state - 1, step, False) if state else (0.3, 0, prize, True)
        quitting = [] if quit_for is None else [[(1, 0, quit_for, True)]]
        table.append([*quitting, [down, (0.7, min(state + 1, length - 1), step, False)]])
    return MDP.from_dict(table, length - 1)


@every_method
@pytest.mark.parametrize("length", [14, 40, 44, 100])
def test_a_walk_that_drifts_from_its_exit_still_gets_there(length, method):
    solution = tabgym.solve(drifting_walk(length), 1, method=method)
    assert np.abs(solution.v - 1).max() <= solution.error_bound < 1e-11


def test_a_very_long_drifting_walk_is_proven_too():
    solution = tabgym.solve(drifting_walk(5000), 1)
    assert np.abs(solution.v - 1).max() <= solution.error_bound < 1e-11


@pytest.mark.parametrize("options", [{"step": -1}, {"prize": 1.5, "quit_for": 1}])
def test_gains_that_rounding_hides_are_found(options):
    mdp = drifting_walk(60, **options)
    solution, truth = tabgym.solve(mdp, 1), exact.policy_value(mdp, [mdp.n_actions - 1] * 60, 1)
    assert_within_bound(mdp, solution, truth)
    assert solution.v == approx(exact.floats(truth), rel=1e-14)


@every_method
def test_an_unreachable_cost_changes_nothing(method):
    table = [[[(1, 0, 0, True)], [(1, 1, 0, False)]], [[(1, 0, 1, True)]], [[(1, 0, -1e12, True)]]]
    solution = tabgym.solve(MDP.from_dict(table, 0), 1, method=method)
    assert (solution.v.tolist(), solution.policy[0]) == ([1, 1, -1e12], 1)


@every_method
@pytest.mark.parametrize("chance", [1e-12, 1e-30])
@pytest.mark.parametrize("by_way_of", [0, 1])
def test_a_free_retry_is_worth_its_prize_however_rare(method, chance, by_way_of):
    retry = [(chance, 0, 1.5, True), (1 - chance, by_way_of, 0, False)]
    mdp = MDP.from_dict([[[(1, 0, 1, True)], retry], [[(1, 0, 0, False)]]], 0)
    solution = tabgym.solve(mdp, 1, method=method)
    assert abs(solution.start_value - 1.5) <= solution.error_bound < 1e-11
    assert solution.policy[0] == 1


def test_a_falling_chain_takes_no_search_for_each_state(monkeypatch):
    table = [[[(1, 0, -1, False)]]]
    table += [
        [[(0.5, 0, 0, True), (0.5, state - 1, 0, False)], [(1, state, -1, False)]]
        for state in range(1, 2000)
    ]
    kernels, run = [], components.run_kernel
    monkeypatch.setattr(components, "run_kernel", lambda *a, **k: kernels.append(run(*a, **k)))
    solution = tabgym.solve(MDP.from_dict([*table, [[(1, 0, 3, True)]]], 2000), 1)
    assert solution.v.tolist() == [-np.inf] * 2000 + [3]
    assert 0 < len(kernels) < 20


def test_a_loop_whose_rewards_cancel_is_left():
    table = [[[(1, 1, 1, False)], [(1, 0, -5, True)]], [[(1, 0, -1, False)], [(1, 0, 2, True)]]]
    solution = tabgym.solve(MDP.from_dict(table, 0), 1)
    assert (solution.v.tolist(), solution.policy.tolist()) == ([3, 2], [0, 1])
    assert solution.error_bound < 1e-14


def test_the_books_rule_gets_a_bound_too():
    rough = tabgym.solve(gym.make("FrozenLake-v1"), 1, method="value-iteration", theta=1e-3)
    assert 1e-3 < 14 / 17 - rough.start_value <= rough.error_bound < 0.1


def test_a_given_tolerance_is_absolute():
    mdp = MDP.from_dict([[[(0.3, 0, 1e12, False), (0.7, 0, 0, True)]]])
    assert tabgym.solve(mdp, 1).start_value == approx(3e12 / 7, rel=1e-14)
    with pytest.raises(ConvergenceError, match="raise tol"):
        tabgym.solve(mdp, 1, tol=1e-8)


def test_components_are_scipys_in_an_order_that_only_leads_back():
    for seed in range(50):
        mdp = exact.awkward_mdp(seed, ending=0.5)
        edges, (order, label) = mix(mdp.legal, mdp.continuing), components.strong_components(mdp)
        theirs = connected_components(edges, connection="strong")[1]
        assert ((label[:, None] == label) == (theirs[:, None] == theirs)).all()
        source, target = edges.nonzero()
        assert (label[source] >= label[target]).all()
        assert label[order].tolist() == sorted(label)


def lake(size, holes):
    return gym.make("tabgym/FrozenLakeRandom-v0", size=size, holes=holes).unwrapped.mdp


@pytest.mark.parametrize(("size", "holes"), [(50, 0.1), (100, 0.15)])
def test_a_lake_where_one_can_linger_for_ages_is_proven(size, holes):
    mdp = lake(size, holes)
    solution = tabgym.solve(mdp, 1)
    assert solution.error_bound < 1e-10
    assert tabgym.evaluate_policy(mdp, solution.policy, 1).v == approx(solution.v, abs=1e-10)
    assert planning.bellman_residual(mdp, solution.v, 1) < 1e-12


def test_shaping_that_cancels_only_up_to_rounding_is_no_endless_gain():
    plain = lake(8, 0.05)
    pair, _, following, reward, terminated = plain.outcomes
    potential = np.arange(64) * 0.1
    shaped = reward + potential[following] * ~terminated - potential[pair // 4]
    solution = tabgym.solve(MDP(64, 4, plain.outcomes._replace(reward=shaped)), 1)
    assert solution.start_value == approx(tabgym.solve(plain, 1).start_value, abs=1e-12)


def test_a_lake_that_defeats_the_tight_proof_is_bounded_by_its_prize():
    mdp = lake(40, 0.08)
    solution = tabgym.solve(mdp, 1)
    assert tabgym.evaluate_policy(mdp, solution.policy, 1).v == approx(solution.v, abs=1e-10)
    assert planning.bellman_residual(mdp, solution.v, 1) < 1e-12
    assert solution.error_bound < 1e-3


@pytest.mark.parametrize("quit_for", [None, 1])
def test_a_margin_swept_down_from_the_best_way_out_is_sound(quit_for, monkeypatch):
    def give_up(*_):
        raise TooMuchWorkError

    monkeypatch.setattr(TimeInPython, "should_compile", lambda *_: False)
    monkeypatch.setattr(ComponentIteration, "is_tight", lambda _: False)
    monkeypatch.setattr("tabgym.planning.criteria.total.optimum.solve_precisely", give_up)
    mdp = drifting_walk(6, prize=1.5, quit_for=quit_for)
    solution = tabgym.solve(mdp, 1)
    assert np.abs(solution.v[mdp.live] - 1.5).max() <= solution.error_bound < 1


def test_auto_keeps_to_max_iterations():
    mdp = lake(12, 0.2)
    rounds = tabgym.solve(mdp, 1).iterations
    assert tabgym.solve(mdp, 1, max_iterations=rounds).iterations == rounds > 1
    with pytest.raises(ConvergenceError, match="raise max_iterations"):
        tabgym.solve(mdp, 1, max_iterations=rounds - 1)
