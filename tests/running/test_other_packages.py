"""Environments with no model, and tables that grow."""

from pathlib import Path

import gym_classics
import gym_simplegrid  # noqa: F401
import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np
import pytest
from gymnasium import spaces
from helpers import build, every_agent, python, random_mdp, taken, trained, values

import tabgym
from tabgym.agents import DynaQ, PrioritizedSweeping, QLearning
from tabgym.agents.registry import takes


def test_minigrid_fits_a_growing_table_that_can_be_saved():
    env = gym.make("MiniGrid-Empty-5x5-v0")
    agent = trained(DynaQ, env, 2500, gamma=0.9, epsilon=0.5)
    assert agent._state_index.size <= 9 * 4
    agent.save("a.npz")
    for each in (agent, tabgym.load("a.npz")):
        assert tabgym.evaluate(each, env, 1, seed=0).lengths.tolist() == [5]
    assert tabgym.load("a.npz")._state_index.seen == agent._state_index.seen


def test_gym_classics():
    gym_classics.register("gymnasium")
    env = gym.make("CliffWalk-v0")
    assert tabgym.evaluate(trained(PrioritizedSweeping, env, 3000), env, 1).lengths.tolist() == [13]


def test_gym_simplegrid():
    env = gym.make("SimpleGrid-4x4-v0")
    how = {"reset_options": {"start_loc": 0, "goal_loc": 15}, "seed": 0}
    agent = build(DynaQ, env)
    tabgym.train(agent, env, steps=2000, **how)
    assert tabgym.evaluate(agent, env, 1, **how).lengths.tolist() == [6]


def test_cart_pole_through_discretize_observation():
    high = np.array([2.4, 3, 0.21, 2], np.float32)
    bounded = gym.wrappers.TransformObservation(
        gym.make("CartPole-v1"), lambda obs: obs.clip(-high, high), spaces.Box(-high, high)
    )
    env = gym.wrappers.DiscretizeObservation(bounded, bins=(1, 1, 6, 6))
    untrained = tabgym.evaluate(build(QLearning, env), env, 10, seed=0).returns.mean()
    agent = trained(QLearning, env, 15_000)
    assert tabgym.evaluate(agent, env, 10, seed=0).returns.mean() > 3 * untrained


@every_agent
def test_a_growing_table_learns_what_a_fixed_one_does(cls):
    env = random_mdp(0, states=200, ending=0.1).to_env(20)
    if takes(cls, "features"):
        with pytest.raises(ValueError, match="cannot grow"):
            build(cls, env, max_states=200)
        return
    options = taken(cls, initial_value=2)
    fixed = trained(cls, env, 400, engine="python", **options)
    growing = trained(cls, env, 400, max_states=200, **options)
    assert growing._state_index.size > 128
    assert np.array_equal(
        values(growing)[[growing._state_index.find(s) for s in range(200)]], values(fixed)
    )
    assert tabgym.grade(growing, env) == tabgym.grade(fixed, env)


def test_a_growing_table_stops_at_its_limit():
    agent = QLearning(spaces.MultiBinary(64), spaces.Discrete(1), max_states=2)
    first, second, third = np.eye(3, 64, dtype=np.int8)
    agent.update(first, 0, 5, second, False, False)
    assert agent.act(third, greedy=True) == 0
    with pytest.raises(ValueError, match="max_states=2"):
        agent.update(second, 0, 1, third, False, False)
    assert agent.q[:2].tolist() == [[5], [0]]


def test_pygame_in_place_of_pygame_ce_is_named_and_stops_only_the_drawing():
    Path("pygame.py").write_text("# The original has no IS_CE.")
    script = """if True:
        import os
        from tabgym.cli import main
        os.dup2(1, 2)
        assert main("train tabgym/CliffWalking-v0 --steps 10".split()) == 0
        assert main("watch tabgym/CliffWalking-v0 --record a.gif".split()) == 1
    """
    assert "`pip uninstall -y pygame pygame-ce` and then" in python("-c", script)
