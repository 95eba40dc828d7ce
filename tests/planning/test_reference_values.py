"""Sutton & Barto's chapters 3 to 5, and exact values for Gymnasium's worlds."""

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import tabgym
from tabgym.planning import METHODS, PolicyEvaluation, PolicyIteration


def table(text):
    return np.array(text.split(), float)


def test_the_5x5_gridworld():
    env = gym.make("tabgym/Gridworld5x5-v0")
    random, best = tabgym.evaluate_policy(env, np.full((25, 4), 0.25), 0.9), tabgym.solve(env, 0.9)
    assert random.v == approx(
        table("""3.3  8.8  4.4  5.3  1.5    1.5  3.0  2.3  1.9  0.5    0.1  0.7  0.7  0.4 -0.4
                -1.0 -0.4 -0.4 -0.6 -1.2   -1.9 -1.3 -1.2 -1.4 -2.0"""),
        abs=0.051,
    )
    assert best.v == approx(
        table("""22.0 24.4 22.0 19.4 17.5   19.8 22.0 19.8 17.8 16.0   17.8 19.8 17.8 16.0 14.4
                 16.0 17.8 16.0 14.4 13.0   14.4 16.0 14.4 13.0 11.7"""),
        abs=0.051,
    )
    assert (random.v[1], best.v[1]) == approx((8.7893, 24.4194), abs=5e-5)


def test_the_4x4_gridworld_sweep_by_sweep():
    sweeps = list(PolicyEvaluation(gym.make("tabgym/Gridworld4x4-v0"), gamma=1))
    assert sweeps[1][1] == -1.75
    assert sweeps[2][:8] == approx(table("0 -2.4 -2.9 -3.0  -2.4 -2.9 -3.0 -2.9"), abs=0.051)
    assert sweeps[9][:8] == approx(table("0 -6.1 -8.4 -9.0  -6.1 -7.7 -8.4 -8.4"), abs=0.051)
    assert sweeps[-1][:8] == approx(table("0 -14 -20 -22  -14 -18 -20 -20"), abs=1e-8)
    assert sweeps[-1] == approx(sweeps[-1][::-1])


def test_sweeps_in_place_use_new_values_at_once():
    sweeper = PolicyEvaluation(gym.make("tabgym/Gridworld4x4-v0"), gamma=1, in_place=True)
    sweeper.step()
    assert sweeper.v[:4].tolist() == [0, -1, -1.25, -1.3125]


def test_jacks_car_rental():
    solver = PolicyIteration(gym.make("tabgym/JacksCarRental-v0"), 0.9, policy=np.full(441, 5))
    policies = [solver.policy for _ in solver]
    assert np.count_nonzero(np.diff(policies, axis=0), axis=1).tolist() == [318, 272, 79, 8]
    v = solver.solve().v.reshape(21, 21)
    corners = v[0, 0], v[10, 10], v[20, 20], v[20, 0], v[0, 20]
    assert corners == approx((421.414, 574.948, 636.990, 554.948, 567.769), abs=5e-4)
    outward = """111 2211 32211 332211 433221 443321 5443211 5543221 5543321 5544321 5554321
        55543211 555432211 555433221111 5554433222211111 555544333322222111"""
    expected = np.zeros((21, 21))
    for first_lot, digits in enumerate(outward.split(), 5):
        expected[first_lot, : len(digits)] = list(digits)
    for first_lot, digits in enumerate(
        ["1122233333444", "111222223333", "1111122222", "111112", "11"]
    ):
        expected[first_lot, -len(digits) :] = [-int(digit) for digit in digits]
    assert (solver.solve().policy - 5).tolist() == expected.ravel().tolist()


def test_the_gambler():
    solution = tabgym.solve(gym.make("tabgym/Gambler-v0"), 1)
    expected = [0.002066, 0.043463, 0.16, 0.4, 0.403098, 0.64, 0.964333]
    assert solution.v[[1, 10, 25, 50, 51, 75, 99]] == approx(expected, abs=5e-7)
    stakes = {s: np.flatnonzero(solution.q[s] > solution.v[s] - 1e-9) + 1 for s in range(1, 100)}
    assert sum(len(tied) > 1 for tied in stakes.values()) == 72
    assert (stakes[51].tolist(), stakes[64].tolist()) == ([1, 49], [11, 14, 36])
    for s, tied in stakes.items():
        assert tied[0] == (min(s % 25, 25 - s % 25) or min(s, 100 - s))


@pytest.mark.parametrize("name", ["Blackjack-v1", "tabgym/Blackjack-v0"])
def test_blackjack_policy_and_values(name):
    mdp = tabgym.MDP.from_env(gym.make(name))
    index, policy = mdp.states.encode, tabgym.solve(mdp, 1).policy
    for ace, lowest in enumerate(
        ["17 13 13 12 12 12 17 17 17 17", "19 18 18 18 18 18 18 18 19 19"]
    ):
        for dealer, stick_from in enumerate(table(lowest), 1):
            hits = [policy[index((total, dealer, ace))] for total in range(12, 22)]
            assert hits == [total < stick_from for total in range(12, 22)]
    cautious = [int(mdp.states.decode(state)[0] < 20) for state in range(mdp.states.size)]
    values = tabgym.evaluate_policy(mdp, cautious, 1)
    hands = [(21, 10), (21, 1), (20, 10), (20, 1), (19, 10), (12, 2)]
    expected = [0.8886, 0.6384, 0.4350, 0.1461, -0.7443, -0.5449]
    assert [values.v[index((*hand, 0))] for hand in hands] == approx(expected, abs=5e-5)
    assert values.v[index((13, 2, 1))] == approx(-0.277204, abs=5e-7)
    assert values.start_value == approx(-0.350111, abs=5e-7)


@pytest.mark.parametrize(
    ("rules", "optimum"),
    [
        ({}, -0.043113),
        ({"natural": True}, -0.043113),
        ({"sab": False}, -0.046556),
        ({"sab": False, "natural": True}, -0.025729),
    ],
)
def test_blackjack_under_each_rule_set(rules, optimum):
    assert tabgym.solve(gym.make("Blackjack-v1", **rules), 1).start_value == approx(
        optimum, abs=5e-7
    )


@pytest.mark.parametrize(
    ("name", "options", "discounted", "undiscounted", "in_limit"),
    [
        ("FrozenLake-v1", {}, 0.542026, 0.823529, 0.744190),
        ("FrozenLake8x8-v1", {}, 0.414640, 1.0, 0.913220),
        ("FrozenLake-v1", {"map_name": "8x8"}, 0.414640, 1.0, 0.640719),
        ("CliffWalking-v1", {}, -12.247898, -13, None),
        ("CliffWalkingSlippery-v1", {}, -46.352672, -64.709176, None),
        ("Taxi-v4", {}, 6.327464, 7.93, 7.93),
        ("Taxi-v4", {"is_rainy": True}, 2.247629, 3.954575, 3.954575),
    ],
)
def test_gymnasiums_worlds_by_every_method(name, options, discounted, undiscounted, in_limit):
    env = gym.make(name, **options)
    mdp = tabgym.MDP.from_env(env)
    for method in ("auto", *METHODS):
        for gamma, optimum in ((0.99, discounted), (1, undiscounted)):
            solution = tabgym.solve(mdp, gamma, method=method)
            earned = tabgym.evaluate_policy(mdp, solution.policy, gamma).start_value
            assert (solution.start_value, earned) == approx((optimum, optimum), abs=5.2e-7), method
    if limit := env.spec.max_episode_steps:
        timed = tabgym.solve(env, horizon=limit)
        earned = tabgym.evaluate_policy(env, timed.policy, horizon=limit).start_value
        assert (timed.start_value, earned) == approx((in_limit, in_limit), abs=5e-7)
