"""The rules in the top-level `agents` folder do what their papers define, and compile."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, everything, tiny, trained

import tabgym
from tabgym.agents import QLearning
from tabgym.support.user_code import load_object

MaxminQ = load_object(f"{ROOT}/agents/maxmin_q.py:MaxminQ")
Successor = load_object(f"{ROOT}/agents/successor.py:Successor")
CategoricalTD = load_object(f"{ROOT}/agents/categorical_td.py:CategoricalTD")
WALK = "tabgym/RandomWalk5-v0"


@pytest.mark.parametrize("cls", [MaxminQ, Successor, CategoricalTD])
def test_it_compiles_with_the_same_bits(cls):
    env = gym.make("FrozenLake-v1")
    agents = [cls(env.observation_space, env.action_space, seed=0) for _ in range(2)]
    for agent, engine in zip(agents, ("python", "compiled"), strict=True):
        assert tabgym.train(agent, env, steps=3000, seed=0, engine=engine).why_python is None
    assert everything(agents[0]) == everything(agents[1])


def test_maxmin_moves_one_estimate_toward_the_best_of_the_least():
    agent = tiny(MaxminQ, 2, 2, alpha=0.5, gamma=0.5)
    agent.tables[1] = [[8, 2], [4, 6]]
    agent.update(1, 0, 2, 1, True, False)  # This brings Q(1, ·) into line: the least are 2 and 4.
    agent.update(0, 1, 10, 1, False, False)
    assert sorted(agent.tables[0, 1]) == [0, 0.5 * (10 + 0.5 * 4)]
    assert agent.q.tolist() == [[0, 0], [2, 4]]


def test_maxmin_with_one_estimate_is_q_learning_and_with_more_has_less_bias():
    maxmin, plain = tiny(MaxminQ, 4, 2, estimates=1), tiny(QLearning, 4, 2)
    for state, action, reward, after in np.random.default_rng(0).integers(2, size=(200, 4)):
        for agent in (maxmin, plain):
            agent.update(state, action, reward, after, False, False)
    assert np.array_equal(maxmin.q, plain.q)
    world = "tabgym/MaximizationBias-v0"
    lefts = [
        np.mean(
            [
                trained(MaxminQ, world, 300, seed, estimates=n, alpha=0.1).q.max()
                for seed in range(20)
            ]
        )
        for n in (1, 4)
    ]
    assert lefts[1] < lefts[0] / 2  # No action is worth more than 0.


def test_the_successors_are_the_inverse_of_one_less_the_discounted_chain():
    mdp = tabgym.MDP.from_env(gym.make(WALK))
    assert mdp.n_actions == 1 or mdp.legal[mdp.live].all()
    p = mdp.continuing.toarray().reshape(mdp.n_states, mdp.n_actions, -1).mean(axis=1)
    exact = np.linalg.inv(np.eye(mdp.n_states) - 0.9 * p)
    agent = trained(
        Successor, WALK, 400_000, gamma=0.9, alpha=tabgym.schedules.by_visits(power=0.8)
    )
    np.testing.assert_allclose(agent.successors[mdp.live], exact[mdp.live], atol=0.05)
    np.testing.assert_allclose(agent.v, exact @ mdp.reward.mean(axis=1), atol=0.02)


def test_categorical_td_projects_the_moved_returns_onto_its_atoms():
    agent = tiny(CategoricalTD, 2, low=0, high=2, atoms=3, alpha=1, gamma=0.5)
    agent.chances[1] = [0.2, 0.4, 0.4]
    agent.update(0, 0, 1.25, 1, False, False)  # 0, 1 and 2 move to 1.25, 1.75 and, clipped, 2.
    np.testing.assert_allclose(agent.chances[0], [0, 0.2 * 0.75 + 0.4 * 0.25, 0.05 + 0.3 + 0.4])
    assert agent.v[0] == pytest.approx(0.25 + 2 * 0.75)


def test_categorical_td_learns_the_chance_of_winning_the_walk():
    alpha = tabgym.schedules.by_visits(power=0.8)
    agent = trained(CategoricalTD, WALK, 400_000, gamma=1, alpha=alpha)
    chances = agent.chances[agent.visits.any(axis=1)]
    np.testing.assert_allclose(chances[:, -1], np.arange(1, 6) / 6, atol=0.02)
    np.testing.assert_allclose(chances[:, 0], np.arange(5, 0, -1) / 6, atol=0.02)
