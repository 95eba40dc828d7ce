"""Do what the messages of support, grading and advice suggest."""

import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import build
from suggesting import suggests

import tabgym
from tabgym.advice import recommending
from tabgym.agents import QLearning
from tabgym.grading import yardstick
from tabgym.support import checks, files
from tabgym.support.user_code import load_object

ONE_CHOICE = tabgym.MDP.from_dict([[[(1, 1, 1.0, True)], [(1, 1, 3.0, True)]], []])
FOREVER = tabgym.MDP.from_dict([[[(1, 0, 1.0, False)]]])


class Paying(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self, reward):
        self.reward = reward

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.reward, True, False, {}


class Coin:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def act(self, obs):
        return int(self.rng.integers(2))

    def update(self, *step):
        pass


def returns_in(env):
    return tabgym.train(build(QLearning, env), env, 1, engine="python").returns.tolist()


def test_a_reward_of_several_numbers():
    env = Paying(np.array([1.0, 2.0]))
    with suggests(TypeError, "reduce it with gymnasium.wrappers.TransformReward"):
        returns_in(env)
    assert returns_in(gym.wrappers.TransformReward(env, np.sum)) == [3]


def test_a_reward_that_is_not_finite():
    with suggests(ValueError, "fix the environment's step"):
        returns_in(Paying(math.nan))
    assert returns_in(Paying(2.0)) == [2]


def test_a_misspelt_choice():
    with suggests(ValueError, "did you mean 'episode'? choose from episode, step"):
        checks.choice("unit", "epsiode", ["episode", "step"])
    for unit in ("episode", "step"):
        assert checks.choice("unit", unit, ["episode", "step"]) == unit


def test_a_file_from_a_newer_version(monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(files, "FORMAT_VERSION", files.FORMAT_VERSION + 1)
        ONE_CHOICE.save("model.npz")
        assert tabgym.load("model.npz").n_actions == 2
    with suggests(ValueError, "upgrade tabgym"):
        tabgym.load("model.npz")


def test_a_file_with_no_name_in_it():
    Path("mine.py").write_text("def three():\n    return 3\n")
    with suggests(ValueError, "as in path.py:Name"):
        load_object("mine.py")
    assert load_object("mine.py:three")() == 3


def test_an_agent_that_acts_at_random():
    agent = Coin()
    with suggests(ValueError, "give it a method action_probabilities(obs)"):
        tabgym.grade(agent, ONE_CHOICE, gamma=1)
    # The returns are 1 or 3, so the mean of 400 has a standard deviation of 0.05.
    assert tabgym.evaluate(agent, ONE_CHOICE, 400).returns.mean() == pytest.approx(2, abs=0.2)
    agent.action_probabilities = lambda obs: [1, 1]
    with suggests(ValueError, "chances that sum to 1"):
        tabgym.grade(agent, ONE_CHOICE, gamma=1)
    agent.action_probabilities = lambda obs: [0.5, 0.5]
    assert tabgym.grade(agent, ONE_CHOICE, gamma=1).value == 2


def test_the_average_reward_of_a_plan_for_a_horizon():
    plan = tabgym.solve(FOREVER, 1.0, horizon=3)
    with suggests(ValueError, "leave out criterion"):
        tabgym.grade(plan, FOREVER, criterion="average")
    assert tabgym.grade(plan, FOREVER).value == 3


def test_regret_within_too_many_steps(monkeypatch):
    def regret(limit, **how):
        how |= {"steps": 20, "seeds": 1, "metrics": ["regret"], "engine": "python", "jobs": 1}
        return tabgym.compare(FOREVER.to_env(limit), QLearning, **how).scores("regret").tolist()

    monkeypatch.setattr(yardstick, "MAX_LOSSES", 5)
    with suggests(ValueError, 'shorten the time limit, or pass criterion="discounted"'):
        regret(10)
    assert regret(5) == regret(10, criterion="discounted") == [[0]]


def test_regret_past_the_limit_is_measured_only_if_the_values_settle(monkeypatch):
    def regret(mdp):
        how = {"steps": 2, "seeds": 1, "metrics": "regret", "engine": "python", "jobs": 1}
        return tabgym.compare(mdp.to_env(1000), QLearning, **how).scores("regret").tolist()

    monkeypatch.setattr(yardstick, "MAX_LOSSES", 5)
    assert regret(tabgym.MDP.from_dict([[[(1, 0, 1.0, True)]]])) == [[0]]
    with pytest.raises(ValueError, match="past the limit"):
        regret(tabgym.MDP.from_dict([[[(0.9, 0, 1.0, False), (0.1, 0, 0.0, True)]]]))


def test_an_agent_that_cannot_be_checked():
    class NeverGreedy(QLearning):
        def act(self, obs):
            return super().act(obs)

    with suggests(TypeError, "act must take greedy=True"):
        tabgym.check_agent(NeverGreedy)
    with suggests(ValueError, "the checks need gamma >= 0.7"):
        tabgym.check_agent(QLearning, gamma=0.5)
    assert "failure to learn" in tabgym.check_agent(QLearning, gamma=0.7)


def test_advice_for_a_state_that_was_not_logged():
    advice = tabgym.recommend([("worn", "fix", 1.0, "new", True)], gamma=0.9)
    with suggests(ValueError, "keep to your current practice") as caught:
        advice.act("Worn")
    example = str(caught.value).rpartition("labelled like ")[2].strip("'")
    assert advice.act(example) == "fix"


def test_advice_with_no_discount():
    log = [("worn", "fix", 2.0, "new", True)] * 3
    with suggests(ValueError, "use a gamma of at most") as caught:
        tabgym.recommend(log, gamma=1)
    assert tabgym.recommend(log, gamma=float(str(caught.value).split()[-1])).value == 2


def test_a_log_of_too_many_states(monkeypatch):
    def advice(label):
        return tabgym.recommend([(label(x / 10), "go", 1.0, label(0.0), True) for x in range(30)])

    monkeypatch.setattr(recommending, "MOST_STATES", 10)
    with suggests(ValueError, "round measurements or group them into ranges"):
        advice(float)
    assert advice(round).act(2) == advice(lambda x: "low" if x < 1 else "high").act("low") == "go"
