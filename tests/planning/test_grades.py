"""Grades are right for poor policies and for rewards of any size."""

import gymnasium as gym
import numpy as np
import pytest
from exact import awkward_mdp, floats, optimum, policy_value

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning


def untrained(env, gamma):
    return QLearning(env.observation_space, env.action_space, gamma=gamma, seed=0)


def slippery_grid(side, **rewards):
    rows = ["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]
    return MDP.from_env(gym.make("tabgym/Grid-v0", rows=rows, slip=0.1, **rewards))


@pytest.mark.parametrize("action", range(4))
def test_a_policy_that_heads_one_way_has_its_exact_cost(action):
    mdp = slippery_grid(8, step_reward=-1, goal_reward=-1)
    policy = np.full(64, action)
    v = tabgym.evaluate_policy(mdp, policy, 1).v
    np.testing.assert_allclose(v, floats(policy_value(mdp, policy, 1)), rtol=1e-12)


def test_a_policy_that_heads_away_from_the_goal_costs_hugely():
    mdp = slippery_grid(8, step_reward=-1, goal_reward=-1)
    nearness = np.add(*np.divmod(np.arange(64), 8))
    policy = (mdp.continuing @ nearness).reshape(64, 4) + 14 * mdp.ending
    policy = policy.argmin(axis=1)
    v = tabgym.evaluate_policy(mdp, policy, 1).v
    np.testing.assert_allclose(v, floats(policy_value(mdp, policy, 1)), rtol=1e-12)
    assert v[0] < -1e15


@pytest.mark.parametrize("gamma", [0.9, 1 - 1e-9, 1])
def test_no_half_trained_agent_scores_above_the_best(gamma):
    mdp = slippery_grid(12)
    for seed in range(10):
        agent = untrained(mdp, gamma)
        agent.q[:] = np.random.default_rng(seed).random(agent.q.shape)
        result = tabgym.grade(agent, mdp)
        assert 0 <= result.score <= result.best_score == pytest.approx(1)
        assert result.score <= 1
        assert 0 <= result.value <= result.optimum
        assert result.gap == pytest.approx(result.optimum - result.value)


@pytest.mark.parametrize("scale", [1e-10, 1, 1e12])
def test_the_gap_scales_with_the_reward(scale):
    lake = MDP.from_env(gym.make("FrozenLake-v1"))
    mdp = MDP(16, 4, lake.outcomes._replace(reward=scale * lake.outcomes.reward))
    result = tabgym.grade(untrained(mdp, 0.99), mdp)
    value = float(policy_value(mdp, np.full((16, 4), 0.25), 0.99)[0])
    assert result.optimum / scale == pytest.approx(0.542026)
    assert result.gap / scale == pytest.approx(0.542026 - value / scale, rel=1e-5)


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_an_unreachable_cost_does_not_hide_a_gap(gamma):
    table = {
        0: {0: [(1, 0, 1e-6, True)], 1: [(1, 0, 0, True)]},
        1: {a: [(1, 1, -1e12, True)] for a in (0, 1)},
    }
    mdp = MDP.from_dict(table, 0)
    assert tabgym.grade(untrained(mdp, gamma), mdp).gap == pytest.approx(5e-7)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
@pytest.mark.parametrize("gamma", [0.9, 1 - 1e-9])
def test_grades_agree_with_exact_fractions(scale, gamma):
    for seed in range(15):
        mdp = awkward_mdp(seed, scale)
        result = tabgym.grade(untrained(mdp, gamma), mdp)
        best, value = optimum(mdp, gamma)[0], policy_value(mdp, mdp.legal, gamma)[0]
        expected = floats([value, best, best - value])
        found = [result.value, result.optimum, result.gap]
        np.testing.assert_allclose(found, expected, atol=1e-8 * np.abs(expected).max())
