"""A problem for each seed, and noisy rewards."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import trained

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning

BANDIT = "tabgym/Bandit-v0"


def means(seed, **options):
    env = gym.make(BANDIT, **options)
    env.reset(seed=seed)
    env.reset()
    return env.unwrapped.means


def test_each_seed_has_its_own_standard_normal_means():
    drawn = np.array([means(seed, arms=100) for seed in range(30)])
    assert len(np.unique(drawn)) == 3000
    assert (drawn.mean(), drawn.std()) == pytest.approx((0, 1), abs=0.07)
    assert (means(5, problem=2) == means(2)).all()
    assert (means(None) == means(0)).all()


def test_bernoulli_arms_pay_one_at_their_rate():
    env = gym.make(BANDIT, bernoulli=True).unwrapped
    env.reset(seed=3)
    rewards = [env.step(4)[1] for _ in range(4000)]
    assert set(rewards) == {0, 1}
    assert np.mean(rewards) == pytest.approx(env.means[4], abs=0.03)


@pytest.mark.parametrize(("engine", "jobs"), [("python", 1), ("compiled", 1), ("python", 2)])
def test_exact_metrics_follow_each_seeds_problem(engine, jobs):
    seeds, rates = [7, 2, 9], [0.1, 1.0]
    results = tabgym.compare(
        BANDIT,
        QLearning,
        {"epsilon": rates},
        seeds=seeds,
        steps=20,
        metrics=["gap", "regret"],
        checkpoints=1,
        engine=engine,
        jobs=jobs,
    )
    for row, epsilon in enumerate(rates):
        for column, seed in enumerate(seeds):
            agent = trained(QLearning, BANDIT, 20, seed, epsilon=epsilon)
            loss = means(seed).max() - means(seed)
            gap = agent.learned_values().greedy[0] @ loss
            assert results.runs["gap"][row, column, -1] == pytest.approx(gap)
            assert results.runs["regret"][row, column, -1] == pytest.approx(agent.visits[0] @ loss)


def test_evaluating_keeps_the_problem_that_was_trained_on():
    env = gym.make(BANDIT, sd=0)
    agent = trained(QLearning, env, 300, seed=4, epsilon=1)
    assert tabgym.evaluate(agent, env, 3, seed=5).returns.tolist() == [means(4).max()] * 3
    assert tabgym.grade(agent, env).optimum == pytest.approx(means(4).max())
    assert tabgym.evaluate(agent, BANDIT, 2000, seed=4).returns.mean() == pytest.approx(
        means(4).max(), abs=0.1
    )


P, R = np.ones((1, 2, 1)), [[1.0, 3.0]]
ROWS = [
    {"state": "s", "action": a, "next_state": "s", "probability": 1, "reward": r}
    for a, r in (("x", 1), ("y", 3))
]
NOISY = {
    "arrays": lambda: MDP.from_arrays(P, R, layout="state-first", reward_sd=[[0, 2]]),
    "dict": lambda: MDP.from_dict([[[(1, 0, r, False)] for r in R[0]]], reward_sd=[[0, 2]]),
    "pairs": lambda: MDP.from_pairs([0, 0], [1, 0], P[0], [3, 1], reward_sd=[2, 0]),
    "function": lambda: MDP.from_function(
        lambda s, a: [(1, s, a, False)], actions=[1, 3], start="s", reward_sd=lambda s, a: a - 1
    ),
    "table": lambda: MDP.from_table(ROWS, reward_sd=lambda s, a: 2 * (a == "y")),
}


@pytest.mark.parametrize("source", NOISY)
def test_noise_is_drawn_and_saved(source, tmp_path):
    NOISY[source]().save(tmp_path / "noisy.npz")
    env = tabgym.load(tmp_path / "noisy.npz").to_env()
    env.reset(seed=0)
    assert {env.step(0)[1] for _ in range(5)} == {1}
    rewards = [env.step(1)[1] for _ in range(3000)]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((3, 2), abs=0.15)


@pytest.mark.parametrize("sd", [-1, np.nan, np.inf, [1, 2, 3], "1", True, lambda s, a: None])
def test_bad_noise_is_refused(sd):
    with pytest.raises(ValueError, match="reward_sd"):
        MDP.from_arrays(P, R, layout="state-first", reward_sd=sd)
