"""Features, and learning in spaces that cannot be listed."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete
from helpers import build, random_mdp, trained

import tabgym
from tabgym import agents as a
from tabgym.features import StateAggregation, TileCoding

LINEAR = [a.LinearSarsa, a.LinearQLearning, a.LinearTD, a.GradientMonteCarlo]
UNIT = Box(0, 1, (1,), float)


def test_tiles_by_hand():
    # The first tiling is cut at 0.5, and the second at 0.25 and 0.75.
    coding = TileCoding(UNIT, tilings=2, tiles=2)
    found = [coding.active([x]).tolist() for x in (-7, 0.2, 0.3, 0.6, 0.8)]
    assert found == [[0, 3], [0, 3], [0, 4], [1, 4], [1, 5]]
    # On the whole line, x / (1 + |x|) puts the cuts at -1, 0 and 1.
    groups = StateAggregation(Box(-np.inf, np.inf, (1,)), 4)
    assert [groups.active([x])[0] for x in (-1e99, -1.1, -0.9, 0.9, 1.1)] == [0, 0, 1, 2, 3]
    groups = StateAggregation(Discrete(1000, start=1), 10)
    assert [groups.active(s + 1)[0] for s in range(1000)] == [s // 100 for s in range(1000)]
    groups = StateAggregation(Dict(b=UNIT, a=Discrete(3)), (3, 2))
    assert groups.active({"b": np.array([0.7]), "a": 2}).tolist() == [5]


@pytest.mark.parametrize("cls", LINEAR)
def test_continuous_observations_learn_what_their_listed_twins_do(cls):
    listed = random_mdp(1, states=12, ending=0.05).to_env(30)
    box = Box(-0.5, 11.5, (1,), float)
    floats = gym.wrappers.TransformObservation(listed, lambda s: np.array([s], float), box)
    one, other = (
        trained(cls, env, 400, engine=engine, features=TileCoding(env.observation_space, 4, 3))
        for env, engine in ((listed, "compiled"), (floats, "python"))
    )
    assert one.w.any()
    np.testing.assert_allclose(one.w, other.w, atol=1e-12)


@pytest.mark.parametrize("cls", LINEAR)
def test_saving_and_evaluating_in_mid_episode_change_nothing(cls, tmp_path):
    def run(interrupted):
        env = gym.make("CartPole-v1")
        agent, (obs, _) = build(cls, env), env.reset(seed=0)
        for step in range(80):
            if interrupted and step == 6:
                tabgym.evaluate(agent, gym.make("CartPole-v1"), 2, seed=0)
                agent.save(tmp_path / "a.npz")
                agent = tabgym.load(tmp_path / "a.npz")
            action = agent.act(obs)
            next_obs, reward, terminated, truncated, _ = env.step(action)
            agent.update(obs, action, reward, next_obs, terminated, truncated)
            obs = env.reset()[0] if terminated else next_obs
        return agent.w

    assert (weights := run(False)).any()
    assert np.array_equal(weights, run(True))


def test_the_defaults_balance_the_pole():
    env = gym.make("CartPole-v1")
    agent = trained(a.LinearSarsa, env, 8000)
    # Random play lasts about 22 steps.
    assert tabgym.evaluate(agent, env, 5, seed=0).returns.mean() > 66


class Square(a.SemiGradientTD):
    def value(self, obs):
        return (self.w @ obs) ** 2

    def gradient(self, obs):
        return 2 * (self.w @ obs) * obs


def test_td_on_a_value_function_of_ones_own(tmp_path):
    agent = Square(UNIT, Discrete(1), w=[2.0], alpha=0.5, gamma=0.5)
    agent.update(np.array([0.5]), 0, 1, np.array([1.0]), False, False)
    # The error is 1 + 0.5 × 4 − 1, and the gradient is 1.
    assert agent.w.tolist() == [3]
    agent.save(tmp_path / "a.npz")
    assert tabgym.load(tmp_path / "a.npz", Square).value(np.array([1.0])) == 9


def test_one_hot_gradients_are_td0():
    class Table(a.SemiGradientTD):
        def value(self, obs):
            return self.w[obs]

        def gradient(self, obs):
            return np.eye(7)[obs]

    ours = trained(Table, "tabgym/RandomWalk5-v0", 200, w=np.zeros(7), alpha=0.1)
    np.testing.assert_allclose(ours.v, trained(a.TD0, "tabgym/RandomWalk5-v0", 200, alpha=0.1).v)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: a.LinearSarsa(UNIT, Discrete(2), ucb=1), "counts of visits"),
        (lambda: a.LinearSarsa(UNIT, Discrete(2)).q, "agent.value"),
        (lambda: a.LinearSarsa(UNIT, Discrete(2)).act(np.array([np.nan])), "outside"),
        (lambda: a.LinearTD(UNIT, Discrete(2), features=np.eye(5)), "TileCoding"),
        (lambda: a.LinearTD(UNIT, Discrete(2), policy=[0] * 5), "loop of your own"),
        (lambda: a.LinearTD(Discrete(1), Discrete(2), behavior=[0]), "never takes"),
        (lambda: setattr(a.LinearTD(Discrete(3), Discrete(2)), "w", [1]), "shape"),
        (lambda: TileCoding(Box(0, 1, (64, 64))), "limit"),
        (lambda: TileCoding(UNIT, tiles=(2, 2)), "tiles"),
        (lambda: TileCoding(UNIT, low=2), "above"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake()


def pair_features(obs, action):
    return {"bias": 1.0, "ahead": obs + action} if obs else {"bias": 1.0, "start": -2.0 * action}


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (lambda obs, action: {}, "no feature"),
        (lambda obs, action: [np.nan if obs else 1], r"features\(1, 0\) must be finite"),
        (lambda obs, action: {0: 1} if obs else [1], "1 numbers for one pair and a dict"),
        (lambda obs, action: [1] * (obs + 1), "1 numbers for one pair and 2 numbers"),
    ],
)
def test_faulty_features_of_pairs_are_named(features, words):
    with pytest.raises(ValueError, match=words):
        a.LinearQLearning(Discrete(2), Discrete(2), features=features)


def test_actions_share_the_weights_of_their_features():
    spaces = gym.spaces.Discrete(3), gym.spaces.Discrete(2)
    agent = a.LinearQLearning(*spaces, features=pair_features, lam=0, alpha=0.5, gamma=0.5)
    assert agent.feature_names == ["bias", "start", "ahead"]
    agent.update(1, 1, 4.0, 2, True, False)  # The error is 4, and x is (1, 0, 2).
    assert agent.w.tolist() == [2, 0, 4]
    agent.update(0, 1, 1.0, 2, False, False)  # The error is 1 + 14 / 2 - 2, and x is (1, -2, 0).
    assert agent.w.tolist() == [5, -6, 4]
    assert agent.q.tolist() == [[5, 17], [9, 13], [13, 17]]
    agent.save("agent.npz")
    loaded = tabgym.load("agent.npz")
    assert (loaded.feature_names, loaded.q.tolist()) == (agent.feature_names, agent.q.tolist())


@pytest.mark.parametrize("cls", [a.LinearSarsa, a.LinearQLearning])
@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_feature_for_each_pair_is_the_table(cls, engine):
    env, tables = gym.make("tabgym/FrozenLake-v0", step_reward=-1), []
    one_hot = np.eye(64).reshape(16, 4, 64)
    for features in (None, one_hot, lambda obs, action: one_hot[obs, action]):
        agent = cls(env.observation_space, env.action_space, features=features, alpha=0.1, seed=0)
        tabgym.train(agent, env, steps=1000, seed=0, engine=engine)
        tables.append(agent.q.tolist())
    assert tables[0] == tables[1] == tables[2]
