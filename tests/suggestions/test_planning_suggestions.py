"""Whatever a solver's refusal suggests, doing it works."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse
from suggesting import suggests

from tabgym import MDP, evaluate_policy, load, planning, solve
from tabgym.errors import ConvergenceError, UnboundedError

# Each step pays 1, and the episode ends with a chance of 1/2.
COIN = MDP.from_dict([[[(0.5, 0, 1, False), (0.5, 0, 1, True)]]])


def endless(reward):
    return MDP.from_dict([[[(1, 0, reward, False)]]])


def test_the_criterion():
    with suggests(ValueError, "leave it out and give gamma"):
        solve(COIN, criterion="discounted")
    assert solve(COIN, 0.5).start_value == approx(4 / 3)
    for given, value in (({"gamma": 0.5}, 4 / 3), ({"horizon": 2}, 1.5)):
        with suggests(ValueError, "the average reward has no"):
            solve(COIN, criterion="average", **given)
        assert solve(COIN, **given).start_value == approx(value)
    assert solve(COIN, criterion="average").gain == approx(1)


def test_the_method_and_its_options():
    with suggests(ValueError, 'needs criterion="average"'):
        solve(COIN, method="relative-value-iteration")
    assert solve(COIN, method="relative-value-iteration", criterion="average").gain == approx(1)
    with suggests(TypeError, "belongs to method="):
        solve(COIN, 1, sweeps=5)
    for method in ("truncated-policy-iteration", "modified-policy-iteration"):
        assert solve(COIN, 1, method=method, sweeps=5).start_value == approx(2)
    with suggests(ValueError, "relevant_only needs gamma < 1"):
        solve(COIN, 1, method="rtdp", relevant_only=True)
    assert solve(COIN, 0.5, method="rtdp", relevant_only=True).start_value == approx(4 / 3)
    with suggests(ValueError, "order must name every state"):
        solve(COIN, 1, method="asynchronous", order=[0, 1])
    assert solve(COIN, 1, method="asynchronous", order=[0]).start_value == approx(2)


def test_theta():
    with suggests(
        ValueError, "theta needs a named method, such as value-iteration, and no horizon"
    ):
        solve(COIN, 1, theta=0.3, horizon=5)
    assert solve(COIN, 1, theta=0.3, method="value-iteration").start_value == 1.75
    with suggests(ValueError, 'give method="in-place" or "two-array", and no horizon'):
        evaluate_policy(COIN, [0], 1, theta=0.3)
    for method in ("in-place", "two-array"):
        assert evaluate_policy(COIN, [0], 1, theta=0.3, method=method).start_value == 1.75
    with suggests(ValueError, "give tol instead"):
        solve(COIN, criterion="average", method="policy-iteration", theta=0.3)
    assert solve(COIN, criterion="average", method="policy-iteration", tol=0.3).gain == approx(1)
    with suggests(ValueError, "leave out method and theta"):
        evaluate_policy(COIN, [0], criterion="average", method="in-place", theta=0.3)
    assert evaluate_policy(COIN, [0], criterion="average").gain == approx(1)


@pytest.mark.parametrize("limit", ["tol", "theta"])
@pytest.mark.parametrize(
    ("run", "slow", "other"),
    [
        (lambda mdp, **how: solve(mdp, 0.9, **how), "value-iteration", "gauss-seidel"),
        (lambda mdp, **how: evaluate_policy(mdp, [0] * 4, 0.9, **how), "two-array", "in-place"),
    ],
    ids=["solve", "evaluate_policy"],
)
def test_too_few_sweeps(run, slow, other, limit):
    mdp = MDP.from_dict([[[(1, 0, 1, True)]], *([[(1, s, 1, False)]] for s in range(3))], 3)
    how, value = {"method": slow, "max_iterations": 2, limit: 1e-6}, 1 + 0.9 + 0.9**2 + 0.9**3
    with suggests(ConvergenceError, "raise max_iterations or"):
        run(mdp, **how)
    assert run(mdp, **how | {"max_iterations": 10}).start_value == approx(value)
    assert run(mdp, **how | {limit: 10}).start_value == approx(value, abs=10)
    assert run(mdp, **how | {"method": other}).start_value == approx(value)


def test_too_few_rounds():
    leave = [(1, 0, 0, True)]
    mdp = MDP.from_dict([[leave, [(1, 1, -1, False)]], [[(1, 0, 5, True)], [(1, 0, -1, False)]]])
    with suggests(ConvergenceError, "rounds: raise max_iterations"):
        solve(mdp, 1, max_iterations=1)
    assert solve(mdp, 1, max_iterations=2).start_value == 4


@pytest.mark.parametrize(("gamma", "value"), [(0.5, 4 / 3), (1, 2)])
def test_a_tol_below_rounding(gamma, value):
    with suggests(ConvergenceError, "raise tol or leave it unset"):
        solve(COIN, gamma, tol=1e-30)
    for tol in (1e-12, None):
        assert solve(COIN, gamma, tol=tol).start_value == approx(value)


def test_a_gamma_within_rounding_of_1():
    gamma = 1 - 2.0**-53
    mdp = MDP.from_dict([[[(1 / 400, 0, reward, False) for reward in range(400)]]])
    with suggests(ConvergenceError, "give a tol or lower gamma"):
        solve(mdp, gamma)
    assert solve(mdp, gamma, tol=1e12).start_value == approx(199.5 * 2.0**53)
    assert solve(mdp, 0.5).start_value == approx(399)


def test_a_gain_that_cannot_be_proven():
    with suggests(ConvergenceError, "raise tol, or leave out criterion and give a gamma below 1"):
        solve(COIN, criterion="average", tol=1e-30)
    assert solve(COIN, criterion="average", tol=1e-12).gain == approx(1)
    assert solve(COIN, 0.5).start_value == approx(4 / 3)


def test_a_bias_too_large_for_a_float():
    rows = [[[(1, s, s, False), (1e-305, 1 - s, s, False)]] for s in (0, 1)]
    with suggests(ConvergenceError, "floating point: leave out criterion and give a gamma below 1"):
        solve(MDP.from_dict(rows, 1), criterion="average")
    assert solve(MDP.from_dict(rows, 1), 0.5).start_value == approx(2)


def twice(reward):
    return MDP.from_dict([[[(1, 1, reward, False)]], [[(1, 1, reward, True)]]])


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize(
    "how", [{}, {"horizon": 2}, *({"method": name} for name in planning.METHODS)], ids=str
)
def test_overflow(gamma, how):
    with suggests(ConvergenceError, "scale down the rewards"):
        solve(twice(1e308), gamma, **how)
    assert solve(twice(1e8), gamma, **how).start_value == approx(1e8 * (1 + gamma))


def test_overflow_in_evaluation():
    with suggests(ConvergenceError, "scale down the rewards"):
        evaluate_policy(twice(1e308), [0, 0], 0.9, method="in-place")
    assert evaluate_policy(twice(1e8), [0, 0], 0.9, method="in-place").start_value == approx(1.9e8)


@pytest.mark.parametrize("reward", [1, -1])
def test_an_unbounded_total(reward):
    with suggests(UnboundedError, 'use gamma < 1 or a horizon, or criterion="average"'):
        solve(endless(reward), 1)
    assert solve(endless(reward), 0.5).start_value == approx(2 * reward)
    assert solve(endless(reward), 1, horizon=3).start_value == 3 * reward
    assert solve(endless(reward), criterion="average").gain == reward


def test_sweeps_of_an_unbounded_total():
    with suggests(UnboundedError, 'use gamma < 1, criterion="average" or the direct method'):
        evaluate_policy(endless(1), [0], 1, method="in-place")
    assert evaluate_policy(endless(1), [0], 0.5, method="in-place").start_value == approx(2)
    assert evaluate_policy(endless(1), [0], criterion="average").gain == 1
    assert evaluate_policy(endless(1), [0], 1, method="direct").start_value == np.inf


def test_a_total_that_cannot_be_proven():
    # Walking pays 1.5 in the end, but no float can show that it beats taking 1 at once.
    rows = [
        [[(1, 0, 1, True)], [(0.3, max(s - 1, 0), 1.5 * (s == 0), s == 0), (0.7, up, 0, False)]]
        for s, up in enumerate([*range(1, 700), 699])
    ]
    mdp = MDP.from_dict(rows, 699)
    with suggests(ConvergenceError, "too long for floating point: use gamma < 1 or a horizon"):
        solve(mdp, 1)
    assert solve(mdp, 0.9).start_value == approx(1)
    assert solve(mdp, 1, horizon=5).start_value == approx(1)


def test_gains_and_losses_that_cancel():
    # A walk drifts away from its exit. A step toward that pays 1, and a step away costs 1.
    rows = [
        [[(0.3, max(s - 1, 0), 1, s == 0), (0.7, min(s + 1, 149), -(s < 149), False)]]
        for s in range(150)
    ]
    mdp, policy = MDP.from_dict(rows, 75), np.zeros(150, int)
    with suggests(ConvergenceError, "hides their total; use a smaller gamma, or a horizon"):
        evaluate_policy(mdp, policy, 1)
    assert evaluate_policy(mdp, policy, 0.5).start_value == approx(-0.8)
    assert evaluate_policy(mdp, policy, horizon=10).start_value == approx(-4)


def test_a_chain_too_slow_to_iterate_and_too_large_to_eliminate(monkeypatch):
    monkeypatch.setattr("tabgym.planning.chains.pattern.MAX_ENTRIES", 5000)
    # Two random halves are all but cut off from each other, and from the end in state 1200.
    states = np.arange(1200)
    inside = np.random.default_rng(0).integers(600, size=(1200, 4))
    inside[:, 0] = (states + 1) % 600
    rare = np.column_stack([(states + 600) % 1200, np.full(1200, 1200)])
    targets = np.hstack([inside + states[:, None] // 600 * 600, rare]).ravel()
    chances = np.tile([0.25] * 4 + [1e-30] * 2, 1200)
    p = sparse.csr_array((chances, (states.repeat(6), targets)), (1201, 1201))
    mdp = MDP.from_arrays(p, 1.0 * (np.arange(1201) < 600)[:, None], terminal=[1200])
    policy = np.zeros(1201, int)
    with suggests(
        ConvergenceError, "too interlinked to eliminate; use a smaller gamma, or a horizon"
    ):
        evaluate_policy(mdp, policy, 1)
    assert evaluate_policy(mdp, policy, 0.9).start_value == approx(10)
    assert evaluate_policy(mdp, policy, horizon=10).start_value == approx(10)


def test_a_programme_that_highs_cannot_solve():
    mdp = MDP.from_dict([[[(1e-12, 0, 1, True), (1 - 1e-12, 0, 1, False)]]])
    with suggests(ConvergenceError, 'use method="auto"'):
        solve(mdp, 1, method="linear-programming")
    assert solve(mdp, 1, method="auto").start_value == approx(1e12)


def test_a_plan_too_large_to_keep_or_to_list(monkeypatch):
    plan = solve(COIN, horizon=3)
    monkeypatch.setattr("tabgym.planning.results.solution.MOST_ROWS", 2)
    with suggests(ValueError, "save the solution instead, or read its policy"):
        plan.to_frame()
    plan.save("plan.npz")
    assert load("plan.npz").policy.tolist() == plan.policy.tolist() == [[0]] * 3
    monkeypatch.setitem(planning.backward_induction.__globals__, "MAX_POLICY_ENTRIES", 2)
    with suggests(ValueError, "use planning.backward_induction"):
        solve(COIN, horizon=3)
    assert [v[0] for v, _ in planning.backward_induction(COIN, 3)] == [1, 1.5, 1.75]
