"""Solutions and agents by label: acting, tables, files, and being followed like an agent."""

import dataclasses
import json

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

import tabgym
from tabgym import MDP
from tabgym.agents import QLearning
from tabgym.cli import main
from tabgym.policies.decisions import Decisions

# Running and repairing in turn is best: V(good) = (9e6 − 0.5 × 1e6) / (1 − 0.25).
GOOD = 8.5e6 / 0.75
WORN = -1e6 + GOOD / 2


def machine(states=("good", "worn"), actions=("run", "repair"), order=1):
    (good, worn), (_, repair) = states, actions

    def step(state, action):
        if action == repair:
            return [(1.0, good, -1e6, False)]
        return [(1.0, worn, 9e6 if state == good else 1e6, False)]

    return MDP.from_function(step, list(states)[::order], list(actions)[::order], start=good)


class Guess(gym.Env):
    """Pays for naming a coin that it may or may not show."""

    action_space = spaces.Discrete(2, start=5)

    def __init__(self, shown=True, size=2):
        self.shown = shown
        self.observation_space = spaces.Dict(coin=spaces.MultiDiscrete([size, size]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.coin = int(self.np_random.integers(2))
        return self.observe(), {}

    def step(self, action):
        return self.observe(), float(action - 5 == self.coin), True, False, {}

    def observe(self):
        return {"coin": np.array([self.coin * self.shown, 0])}


def test_a_solution_by_label():
    solution = tabgym.solve(machine(), 0.5)
    assert [solution.act(x) for x in ("good", "worn", 0, 1)] == ["run", "repair", 0, 1]
    assert solution.to_frame().to_dict("list") == {
        "state": ["good", "worn"],
        "action": ["run", "repair"],
        "value": pytest.approx([GOOD, WORN]),
    }
    assert str(solution).split()[-3:] == ["worn", "repair", "4,666,666.67"]
    with pytest.raises(ValueError, match="'new' is not one of the 2 known states"):
        solution.act("new")
    value = tabgym.evaluate_policy(machine(), [0, 0], 0.5).to_frame()
    assert value.to_dict("list") == {"state": ["good", "worn"], "value": pytest.approx([1e7, 2e6])}


def test_numbers_as_labels_are_told_from_observations():
    mdp = machine(states=(1, 0), actions=(10, 20))
    solution, env = tabgym.solve(mdp, 0.5), mdp.to_env(2)
    assert (solution.act(0), solution.act(0, by="observation")) == (20, 0)
    obs, first, *_ = env.step(solution.act(env.reset(seed=0)[0]))
    assert (first, env.step(solution.act(obs))[1]) == (9e6, -1e6)
    assert tabgym.evaluate(solution, env, 1).returns[0] == 8e6
    doubled = gym.wrappers.TransformReward(mdp.to_env(), lambda reward: 2 * reward)
    assert tabgym.solve(doubled, 0.5).start_value == pytest.approx(2 * GOOD)


def test_a_horizon():
    plan = tabgym.solve(machine(), horizon=3)
    assert [plan.act("worn", time) for time in (1, 2)] == ["repair", "run"]
    with pytest.raises(ValueError, match="pass time="):
        plan.act("worn")
    worn = plan.to_frame().query("state == 'worn'")
    assert worn[["time", "value"]].to_numpy().tolist() == [[0, 9e6], [1, 8e6], [2, 1e6]]
    short = tabgym.solve(machine(), horizon=2)
    assert tabgym.evaluate(short, machine(), 2).returns.tolist() == [1e7, 1e7]
    assert tabgym.evaluate_policy(machine(), short).start_value == 1e7
    assert dataclasses.astuple(tabgym.grade(short, machine()))[-5:] == (1e7, 1e7, 0, 1e7, 1e7)


def test_the_average_reward(tmp_path):
    tabgym.solve(machine(), criterion="average").save(tmp_path / "s")
    solution = tabgym.load(tmp_path / "s")
    assert list(solution.to_frame()["gain"]) == pytest.approx([4e6, 4e6])
    assert tabgym.grade(solution, machine()).value == pytest.approx(4e6)
    assert tabgym.evaluate_policy(machine(), solution).gain == pytest.approx(4e6)


@pytest.mark.parametrize("size", [2, 10**6])
def test_dict_observations_survive_a_file(size, tmp_path):
    tabgym.solve(Guess(size=size)).save(tmp_path / "s")
    solution = tabgym.load(tmp_path / "s")
    assert [solution.act({"coin": np.array([coin, 0])}) for coin in (0, 1)] == [5, 6]
    assert tabgym.evaluate(solution, Guess(size=size), 10, seed=0).returns.min() == 1


def test_tuple_observations():
    solution = tabgym.solve("Blackjack-v1", 1)
    assert (solution.act((20, 10, 0)), solution.act((12, 10, 0))) == (0, 1)
    assert tabgym.grade(solution, "Blackjack-v1").gap == 0


def test_hidden_state():
    solution = tabgym.solve(Guess(shown=False))
    assert sorted(solution.to_frame()["action"]) == [5, 6]
    assert tabgym.evaluate_policy(Guess(shown=False), solution).start_value == 1
    with pytest.raises(ValueError, match="observation hides"):
        solution.act({"coin": np.array([0, 0])})


def test_labels_are_matched_in_any_order():
    solution, other = tabgym.solve(machine(), 0.5), machine(order=-1)
    assert tabgym.grade(solution, other).value == pytest.approx(GOOD)
    assert tabgym.evaluate_policy(other, solution).v == pytest.approx([WORN, GOOD])
    assert tabgym.evaluate(solution, other.to_env(2), 1).returns[0] == 8e6
    with pytest.raises(ValueError, match="observation_space"):
        tabgym.grade(tabgym.solve("FrozenLake-v1"), other)
    with pytest.raises(TypeError, match="cannot learn"):
        tabgym.train(solution, other, steps=1)


class Partial(Decisions):
    policy, state_labels, action_labels, gamma = np.array([0]), ["good"], ["run"], 0.5

    def to_frame(self):
        return pd.DataFrame({"state": self.state_labels})


def test_a_state_that_is_not_covered_is_played_at_random():
    # V(good) = 9e6 + V(worn) / 2, and V(worn) = (V(good) + V(worn)) / 4.
    with pytest.warns(UserWarning, match="no action for state 'worn'"):
        assert tabgym.grade(Partial(), machine()).value == pytest.approx(1.08e7)
    with pytest.warns(UserWarning, match="at random"):
        returns = tabgym.evaluate(Partial(), machine().to_env(2), 30, seed=0).returns
    assert set(returns) == {8e6, 1e7}


def test_an_agent_by_label():
    mdp = machine()
    agent = QLearning(mdp.observation_space, mdp.action_space, gamma=0.5, epsilon=1, seed=0)
    tabgym.train(agent, mdp.to_env(), steps=3000, seed=0, engine="python")
    frame = agent.to_frame(mdp)
    assert frame[["state", "action"]].to_numpy().tolist() == [["good", "run"], ["worn", "repair"]]
    assert list(frame["value"]) == pytest.approx([GOOD, WORN])
    assert (frame["visits"].sum(), list(agent.to_frame()["action"])) == (3000, [0, 1])


def test_a_model_survives_a_file(tmp_path):
    machine(states=(("a", 1), "1")).save(tmp_path / "m")
    assert tabgym.load(tmp_path / "m").state_labels == [("a", 1), "1"]
    assert tabgym.solve(tmp_path / "m", 0.5).v == pytest.approx([GOOD, WORN])
    with pytest.raises(TypeError, match="cannot be saved without pickle"):
        machine(states=(object(), "b")).save(tmp_path / "m")


def test_the_commands(tmp_path, monkeypatch, capsys):
    def run(line):
        assert not main(line.split())
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    machine(states=("good", "=worn")).save("m.npz")
    assert "Start value 11,333,333.33" in run("solve m.npz --gamma 0.5 --csv p.csv --save s.npz")
    assert list(pd.read_csv("p.csv")["state"]) == ["good", "'=worn"]
    row = json.loads(run("solve m.npz --gamma 0.5 --json"))["table"][1]
    assert row == {"state": "=worn", "action": "repair", "value": pytest.approx(WORN)}
    report = run("evaluate m.npz -o max_episode_steps=2 --load s.npz --episodes 2")
    assert "8,000,000" in report
    assert "e+" not in report
    run("solve FrozenLake-v1 --save lake.npz")
    run("watch FrozenLake-v1 --load lake.npz --steps 2 --record lake.gif")
    assert (tmp_path / "lake.gif").read_bytes().startswith(b"GIF")
