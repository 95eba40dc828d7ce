"""The differential methods, and the queue that the book tries them on."""

import gymnasium as gym
import numpy as np
import pytest
from boxes import average
from boxes.recording import ACTIONS, STATES, record
from helpers import random_mdp, tiny, trained

import tabgym
from tabgym.agents import DifferentialQLearning, DifferentialSarsa

both = pytest.mark.parametrize("cls", [DifferentialSarsa, DifferentialQLearning])


@pytest.mark.parametrize(
    ("cls", "box", "options"),
    [
        (DifferentialSarsa, average.differential_sarsa, {}),
        (DifferentialSarsa, average.differential_sarsa, {"alpha": 0.5, "beta": 0.2}),
        (DifferentialQLearning, average.differential_q_learning, {}),
        (DifferentialQLearning, average.differential_q_learning, {"alpha": 0.5, "eta": 0.7}),
    ],
)
def test_it_agrees_with_its_box(cls, box, options):
    agent = tiny(cls, STATES, ACTIONS, epsilon=0.3, initial_value=2, **options)
    episodes, tables = record(agent, 0, lambda a: [*a.q.ravel(), a.average_reward])
    expected = box(episodes, np.full((STATES, ACTIONS), 2.0), epsilon=0.3, **options)
    np.testing.assert_allclose(tables, list(expected), rtol=1e-9, atol=1e-9)


@both
def test_an_ending_restarts_the_episode(cls):
    """Ending at once for 2 beats taking two steps for 3, which any large γ would prefer."""
    rows = [[[(1, 1, 2, True)], [(1, 1, 0, False)]], [[(1, 1, 3, True)], []]]
    env = tabgym.MDP.from_dict(rows).to_env()
    agent = trained(cls, env, 20_000)
    grade = tabgym.grade(agent, env)
    assert (agent.gamma, agent.policy[0]) == (None, 0)
    assert (grade.value, grade.optimum) == pytest.approx((2, 2))
    exploring = (0.95 * 2 + 0.05 * 3) / 1.05
    assert agent.average_reward == pytest.approx(2 if cls.off_policy else exploring, abs=0.02)


@pytest.mark.parametrize("limit", [None, 3])
def test_q_learning_finds_the_best_gain_whatever_the_time_limit(limit):
    mdp = random_mdp(3, states=5)
    agent = trained(DifferentialQLearning, mdp.to_env(limit), 10**6, epsilon=0.5)
    best = tabgym.solve(mdp, criterion="average").gain
    assert agent.average_reward == pytest.approx(best, abs=0.05)


@both
def test_the_defaults_control_access(cls):
    env = gym.make("tabgym/AccessControl-v0")
    grade = tabgym.grade(trained(cls, env, 10**6), env)
    assert grade.optimum == pytest.approx(2.747642, abs=1e-6)
    assert grade.gap < 0.02 * grade.optimum


@both
def test_it_has_no_discount_to_set(cls):
    with pytest.raises(TypeError, match="leave out gamma"):
        tiny(cls, gamma=0.9)
    with pytest.raises(AttributeError, match="gamma"):
        tiny(cls).gamma = 0.9


def test_one_server_by_hand():
    """Always accepting, the server is free at a decision with the chance that it frees."""
    env = gym.make("tabgym/AccessControl-v0", servers=1, payments=[2, 6], free_probability=0.25)
    assert tabgym.evaluate_policy(env, [1] * 4, criterion="average").gain == pytest.approx(1)
