"""The options that give the worlds of the usual courses and of the book's exercises."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import build

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.errors import NoModelError


@pytest.mark.parametrize(("step", "gamma", "value"), [(-0.04, 1, 0.705308), (0, 0.9, 0.490684)])
def test_the_four_by_three_world(step, gamma, value):
    options = {"slip": 0.2, "exit_step": True, "hole_reward": -1, "step_reward": step}
    solution = tabgym.solve(
        gym.make("tabgym/Grid-v0", rows=["...G", ".#.H", "S..."], **options), gamma
    )
    assert solution.start_value == pytest.approx(value, abs=1e-6)
    assert solution.v[[3, 7]].tolist() == pytest.approx([1, -1])


def test_a_king_slips_at_right_angles_and_staying_does_not_slip():
    env = gym.make("tabgym/Grid-v0", rows=["G..", ".S.", "..."], king=True, stay=True, slip=0.2)
    moves = env.unwrapped.P[4]
    assert {after: p for p, after, *_ in moves[0]} == {3: 0.1, 1: 0.8, 5: 0.1}
    assert {after: p for p, after, *_ in moves[4]} == {0: 0.1, 2: 0.8, 8: 0.1}
    assert {after for _, after, *_ in moves[8]} == {4}


def test_the_ninth_move_goes_with_the_wind_and_saves_no_step():
    env = gym.make("tabgym/WindyGridworldKing-v0", stay=True)
    assert env.unwrapped.P[36][8] == [(1, 16, -1, False)]
    assert tabgym.solve(env, 1).start_value == -7


def test_jacks_shuttle_and_parking_fee():
    plain, changed = (
        MDP.from_env(gym.make("tabgym/JacksCarRental-v0", **options))
        for options in ({}, {"shuttle": 1, "parking_fee": 4})
    )
    # The cars at each lot, those moved, and the fee or the saving.
    for cars, moved, gain in [
        ((10, 10), 0, 0),
        ((11, 5), 1, 2),
        ((5, 11), -1, 0),
        ((11, 11), 0, -8),
        ((12, 8), 3, -2),
    ]:
        pair = plain.states.encode(cars), plain.actions.encode(moved)
        assert changed.reward[pair] - plain.reward[pair] == pytest.approx(gain)


def test_drifting_arms_start_equal_and_walk_at_random():
    env = gym.make("tabgym/Bandit-v0", arms=400, drift=0.01, sd=0, mean=2)
    env.reset(seed=0)
    for _ in range(100):
        mean = env.unwrapped.means[7]
        assert env.step(7)[1] == mean
        env.reset()
    # After 100 steps the deviation is 0.1, and its estimate from 400 arms has an error of 0.0035.
    assert (walked := env.unwrapped.means).std() == pytest.approx(0.1, abs=0.015)
    tabgym.evaluate([0], env, 5, seed=1)
    assert env.unwrapped.means.tolist() == walked.tolist()
    env.reset(seed=0)
    assert set(env.unwrapped.means) == {2}
    with pytest.raises(NoModelError, match="changes"):
        tabgym.solve(env)


def test_drifting_arms_have_the_same_bits_everywhere():
    runs = []
    for engine in ("python", "compiled"):
        env = gym.make("tabgym/Bandit-v0", drift=0.01)
        history = tabgym.train(build(QLearning, env), env, 500, seed=0, engine=engine)
        runs.append((history.returns.tolist(), env.unwrapped.means.tolist()))
    assert runs[0] == runs[1]
    many = gym.make_vec("tabgym/Bandit-v0", 2, drift=0.01)
    env.reset(seed=0), many.reset(seed=0)
    assert many.step(np.zeros(2, int))[1][0] == env.step(0)[1]


def test_a_constant_step_size_tracks_the_drift_better_than_averages():
    """Exercise 2.5."""
    from tabgym.schedules import by_visits

    means = []
    for alpha in (0.1, by_visits(power=1)):
        late = []
        for seed in range(60):
            env = gym.make("tabgym/Bandit-v0", drift=0.01)
            agent = QLearning(env.observation_space, env.action_space, alpha=alpha, seed=seed)
            late.append(
                tabgym.train(agent, env, 10_000, seed=seed, engine="compiled").returns[5000:]
            )
        means.append(np.mean(late))
    assert means[0] > means[1]
