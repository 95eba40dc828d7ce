"""Metrics measure the problem that was run, by one yardstick."""

import random

import gymnasium as gym
import numpy as np
import pytest

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.cli.grading import Grading

approx = pytest.approx
CORRIDOR = "tabgym/ShortCorridor-v0"


def chain():
    """Action 0 stays, and pays 0.1 at the start. Action 1 walks to a prize six steps away."""
    rows = [
        [[(1, s, 0.1 * (s == 0), False)], [(1, min(s + 1, 5), s == 5, False)]] for s in range(6)
    ]
    return MDP.from_dict(rows)


class Always:
    def __init__(self, action):
        self.action = action

    def act(self, obs):
        return self.action

    def update(self, *step):
        pass


class Asked(Always):
    def act(self, obs):
        return self.action()


FIXED = {"stay": lambda *_: Always(0), "walk": lambda *_: Always(1)}
ALL = ["gap", "regret", "optimal_actions"]


def run(env=chain, agents=FIXED, params=None, **options):
    how = {"seeds": 1, "checkpoints": 2, "jobs": 1, "metrics": ALL, "engine": "python"} | options
    return tabgym.compare(env, agents, params, **how)


@pytest.mark.parametrize(
    "limit", [{"env_options": {"max_episode_steps": 5}}, {"max_episode_steps": 5}]
)
def test_metrics_stay_within_the_time_limit(limit):
    results = run(episodes=10, **limit)
    assert results.yardstick == "total reward within 5 steps"
    assert results.scores("regret").ravel() == approx([0, 5])
    assert results.scores("gap").ravel() == approx([0, 0.5])
    # Only the first step of a walk loses anything.
    assert results.scores("optimal_actions").ravel() == approx([1, 0.8])
    halved = run(episodes=10, gamma=0.5, **limit)
    assert halved.scores("gap").ravel() == approx([0, 0.1 * 31 / 16])


def test_other_criteria_ignore_the_time_limit():
    results = run(episodes=2, max_episode_steps=5, criterion="discounted", gamma=0.95)
    assert results.scores("gap").ravel() == approx([0.95**5 / 0.05 - 2, 0])
    results = run(episodes=2, max_episode_steps=5, criterion="average")
    assert results.yardstick == "average reward a step"
    assert results.scores("gap").ravel() == approx([0.9, 0])


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_regret_is_the_reward_that_was_missed(engine):
    """Nothing here is random but the agent. In eight steps the prize can be had three times."""
    results = run(chain, QLearning, episodes=30, max_episode_steps=8, engine=engine, seeds=2)
    assert results.scores("regret") == approx((3 - results.returns).sum(axis=2))
    assert results.engines == [{engine: 2}]
    assert results.why_python == ['engine="python" was asked for' if engine == "python" else None]


def test_a_sweep_of_gamma_has_one_yardstick():
    def patience():
        return MDP.from_dict([[[(1, 0, 1, True)], [(1, 1, 0, False)]], [[(1, 1, 2, True)]] * 2])

    params = {"gamma": [0.1, 0.9], "alpha": 1, "epsilon": 1}
    results = run(patience, QLearning, params, episodes=60, metrics=["gap", "value_error"])
    assert results.yardstick == "return at gamma=0.9, with no time limit"
    assert results.values("gap")[:, 0, -1] == approx([0.8, 0])
    assert results.values("value_error")[:, 0, -1] == approx([0, 0])
    assert results.best("gap").configuration["gamma"] == 0.9


def test_an_object_with_no_gamma_is_measured():
    bandit = MDP.from_dict([[[(1, 0, 4, True)], [(1, 0, 1, True)]]])
    results = run(bandit, episodes=4, engine="auto")
    assert results.yardstick == "total reward, with no time limit"
    assert results.scores("regret").ravel().tolist() == [0, 12]
    assert results.scores("optimal_actions").ravel().tolist() == [1, 0]
    assert "not a subclass" in results.why_python[0]
    assert run(steps=4).yardstick == "average reward a step"


@pytest.mark.parametrize("draw", [None, random.random, np.random.rand])
def test_a_seed_meets_the_same_world_everywhere(draw):
    def world():
        if draw:
            return MDP.from_dict([[[(1, 0, draw(), True)], [(1, 0, 0, True)]]])
        return gym.make("FrozenLake-v1", map_name=None)

    def scores(seeds):
        twins = {"a": QLearning, "b": QLearning}
        results = run(world, twins, seeds=seeds, steps=20, metrics="regret", engine="python")
        return results.scores("reward" if draw else "regret")

    before = random.getstate()
    first, second = scores(3)
    assert first.tolist() == second.tolist()
    assert len(set(first)) == 3
    assert scores([2])[0, 0] == first[2]
    assert random.getstate() == before


@pytest.mark.parametrize("chance", [0.586, 1 - 1e-9])
@pytest.mark.parametrize("source", ["own", "python", "numpy"])
def test_a_random_object_is_refused_until_it_declares_its_chances(chance, source):
    class Coin(Always):
        rng = np.random.default_rng(0)

        def act(self, obs):
            draw = {"own": self.rng.random, "python": random.random, "numpy": np.random.rand}
            return int(draw[source]() < chance)

    with pytest.raises(ValueError, match="action_probabilities"):
        tabgym.grade(Coin(0), CORRIDOR, gamma=1)
    Coin.action_probabilities, chance = lambda self, obs: [0.414, 0.586], 0.586
    assert tabgym.grade(Coin(0), CORRIDOR, gamma=1).value == approx(-2 * 1.414 / (0.586 * 0.414))


def test_an_object_that_changes_its_answer_is_refused_before_any_run():
    turns = iter(range(10**6))
    with pytest.raises(ValueError, match="changes its answer"):
        run(agents=lambda *_: Asked(lambda: next(turns) % 2), steps=5)


def test_ties_broken_evenly_are_graded_so():
    class Tied(Always):
        q = np.zeros((6, 2))

        def act(self, obs, greedy=False):
            return self.action.integers(2)

    value = tabgym.grade(Tied(np.random.default_rng(0)), chain(), gamma=0.5).value
    assert value == approx(tabgym.evaluate_policy(chain(), np.full((6, 2), 0.5), 0.5).start_value)


def test_metrics_of_ones_own():
    def meddling(agent, env):
        env.reset(seed=0)
        return agent.steps

    how = {"env": "FrozenLake-v1", "agents": QLearning, "params": {"alpha": [0.1, 1]}, "steps": 90}
    results = run(metrics={"steps": meddling, "alpha": lambda agent, env: agent.alpha}, **how)
    assert results.values("steps")[0, 0].tolist() == [45, 90]
    assert np.array_equal(results.lengths, run(metrics=(), **how).lengths, equal_nan=True)
    assert results.best("alpha").configuration["alpha"] == 1
    results.save("own.npz")
    assert tabgym.load("own.npz").engines == results.engines
    with pytest.raises(ValueError, match="cannot name"):
        run(metrics={"return": meddling}, **how)
    run(metrics={"mine": lambda agent, env: 1}, out="runs", **how)
    with pytest.raises(ValueError, match="other metrics"):
        run(metrics={"mine": lambda agent, env: 2}, out="runs", **how)


def test_the_command_line_reports_a_refusal_and_goes_on():
    how = {"use_mask": True, "reset_options": None}
    grading = Grading.of(Asked(lambda: random.getrandbits(1)), chain().to_env(), how, "average")
    assert grading.grade is None
    assert "action_probabilities" in grading.why_not
