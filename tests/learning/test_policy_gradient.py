"""REINFORCE and actor-critic, and the grades of their random policies."""

import gymnasium as gym
import numpy as np
import pytest
from boxes import gradient
from boxes.recording import ACTIONS, STATES, record
from helpers import build, tiny, trained

import tabgym
from tabgym.agents import ActorCritic, Reinforce

BOXES = {Reinforce: gradient.reinforce, ActorCritic: gradient.actor_critic}
BOOK = {"alpha": 0.3, "value_alpha": 0.2, "discount_updates": True}
both = pytest.mark.parametrize("cls", BOXES)


@pytest.mark.parametrize(
    ("cls", "options"),
    [(cls, options) for cls in BOXES for options in ({}, BOOK)]
    + [(Reinforce, BOOK | {"baseline": False})],
)
def test_it_agrees_with_its_box(cls, options):
    agent = tiny(cls, STATES, ACTIONS, gamma=0.9, initial_value=2.0, **options)
    episodes, tables = record(agent, 0, lambda a: np.column_stack([a.theta, a.v]))
    expected = list(BOXES[cls](episodes, np.full(STATES, 2.0), 0.9, **options))
    np.testing.assert_allclose(tables, expected, rtol=1e-9, atol=1e-9)


@both
@pytest.mark.parametrize("right", [0.05, 0.5, 2 - 2**0.5])
def test_the_random_policy_is_what_is_graded_and_followed(cls, right):
    env = gym.make("tabgym/ShortCorridor-v0")
    agent = build(cls, env, gamma=1)
    agent.theta = np.log([[1 - right, right]])
    exact = (2 * right - 4) / (right * (1 - right))
    assert tabgym.grade(agent, env).value == pytest.approx(exact)
    returns = tabgym.evaluate(agent, env, 300, seed=0).returns
    assert abs(returns.mean() - exact) < 4 * returns.std() / 300**0.5


def test_reinforce_comes_near_the_corridors_best():
    agent = trained(Reinforce, "tabgym/ShortCorridor-v0", 20_000, gamma=1)
    assert -13 < tabgym.grade(agent, "tabgym/ShortCorridor-v0").value <= -11.656854


@both
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_defaults_suit_any_scale_of_reward(cls, scale):
    arms = [[[(1, 0, scale * mean, True)] for mean in (4, 5, 3)]]
    env = tabgym.MDP.from_dict(arms, reward_sd=scale).to_env()
    assert tabgym.grade(trained(cls, env, 5000), env).gap < 0.1 * scale


@both
def test_huge_preferences_and_masks_give_a_distribution(cls):
    agent = tiny(cls, 1, 3)
    agent.theta = [[5000, -5000, -5000]]
    assert {agent.act(0, [0, 1, 1]) for _ in range(40)} == {1, 2}
    assert agent.learned_values().greedy.tolist() == [[0, 0.5, 0.5]]
    with pytest.raises(ValueError, match=r"\(1, 3\) table"):
        agent.theta = [0, 1, 2]
