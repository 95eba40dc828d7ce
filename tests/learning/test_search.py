from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from boxes import search
from helpers import tiny

import tabgym
from tabgym import MDP
from tabgym.agents import MCTS, Rollout

both = pytest.mark.parametrize("cls", [Rollout, MCTS])
# Stop for 1, or go on to a state where one action of two pays 10 and the other -20.
TRAP = MDP.from_dict(
    [[[(1, 0, 1, True)], [(1, 1, 0, False)]], [[(1, 0, 10, True)], [(1, 0, -20, True)]]]
)


def planner(cls, mdp, seed=0, **options):
    return cls(mdp.observation_space, mdp.action_space, model=mdp, seed=seed, **options)


@both
@pytest.mark.parametrize("seed", range(3))
def test_it_is_its_box(cls, seed):
    rng = np.random.default_rng(seed)
    P = [
        [
            [(p, rng.integers(5), rng.normal(), rng.random() < 0.2) for p in (0.25, 0.75)]
            * (a != s % 4)
            for a in range(3)
        ]
        for s in range(5)
    ]
    options, roots = {"gamma": 0.9, "simulations": 4, "depth": 5}, rng.integers(5, size=20)
    agent = planner(cls, MDP.from_dict(P), seed, **options)
    returns = getattr(search, cls.__name__.lower())(
        P, roots, deepcopy(agent._planning_rng), **options
    )
    assert all(P[root][agent.act(root)] for root in roots)
    assert agent._tries.sum() == sum(map(len, returns.values()))
    for pair, seen in returns.items():
        assert agent.q[pair] == pytest.approx(np.mean(seen or [0]))


@pytest.mark.parametrize("seed", range(3))
def test_rollouts_improve_once_and_a_tree_finds_the_optimum(seed):
    assert planner(Rollout, TRAP, seed, simulations=500).act(0) == 0
    assert planner(Rollout, TRAP, seed, rollout_policy=[0, 0]).act(0) == 1
    assert planner(MCTS, TRAP, seed, simulations=500).act(0) == 1


@both
def test_the_scale_of_rewards_does_not_matter(cls):
    def tries(scale):
        env = gym.make("tabgym/FrozenLake-v0", goal_reward=scale)
        agent = cls(env.observation_space, env.action_space, model=env, seed=0)
        tabgym.train(agent, env, steps=20, seed=0, engine="python")
        return agent._tries.tolist()

    assert tries(2**-20) == tries(2**20)


@both
def test_a_missing_or_wrong_model_is_refused(cls):
    with pytest.raises(ValueError, match="model=env"):
        tiny(cls).act(0)
    with pytest.raises(ValueError, match=r"observation_space is .*, but the model's is"):
        tiny(cls, model="FrozenLake-v1")
