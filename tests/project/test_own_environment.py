"""What the commands, `compare` and the window do with a user's own class."""

import json
import shlex
from pathlib import Path

import pytest

import tabgym
from tabgym.adapters import recognition
from tabgym.adapters.derived import DerivedAdapter
from tabgym.agents import QLearning
from tabgym.cli import main
from tabgym.envs.factory import env_factory
from tabgym.viewer.lanes.agent_lane import AgentLane

SOURCE = '''
import gymnasium as gym
import tabgym


class Guess(gym.Env):
    """Naming the side of a coin pays `prize`."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

    def __init__(self, prize=1, shown=True):
        self.prize, self.shown = prize, shown

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.coin = int(self.np_random.integers(2))
        return self.coin * self.shown, {}

    def step(self, action):
        return 0, self.prize * float(action == self.coin), True, False, {}


class Sales(Guess):
    def step(self, action):
        return 0, float(self.np_random.poisson(3)), True, False, {}


class Drift(Guess):
    def step(self, action):
        self.coin += self.np_random.normal()
        return int(self.coin > 0), self.coin, abs(self.coin) > 2, False, {}


def pictured():
    space = gym.spaces.Box(0, 255, (4, 4), "uint8")
    return gym.wrappers.TransformObservation(Guess(), lambda coin: space.low + coin, space)


def estimated():
    return tabgym.estimate_mdp(Guess(), steps=100, seed=0)
'''


@pytest.fixture(autouse=True)
def own_file(in_empty_folder):
    Path("own.py").write_text(SOURCE)


@pytest.fixture
def run(capsys):
    def command(line, status=0):
        assert main(shlex.split(line)) == status, capsys.readouterr().err
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + err

    return command


def test_a_class_is_solved_with_its_options(run):
    assert run("solve own.py:Guess -o prize=3 --json")["start_value"] == pytest.approx(3)
    assert "Note" not in run("solve own.py:Guess")
    assert "prize" in run("solve own.py:Guess -o price=3", status=1)


@pytest.mark.filterwarnings("always:in the metrics")
def test_hidden_state_is_labelled(run):
    for command in ("solve", "train --steps 50", "compare --steps 9 --seeds 2 --metric gap"):
        assert "sees the hidden state" in run(f"{command} own.py:Guess -o shown=false")
    grade = run("train own.py:Guess -o shown=false --steps 50 --json")["grade"]
    assert (grade["value"], grade["optimum"]) == pytest.approx((0.5, 1))
    assert grade["has_hidden_state"]
    with pytest.raises(ValueError, match="regret needs"):
        tabgym.compare(
            "own.py:Guess", "sarsa", steps=9, metrics="regret", env_options={"shown": False}
        )


def test_a_neglected_tail_is_reported(run):
    assert 0 < run("solve own.py:Sales --json")["neglected"] < 1e-6
    assert "neglected" in run("train own.py:Sales --steps 50")


def test_an_estimate_is_never_called_exact(run):
    for command in ("solve", "train --steps 50"):
        printed = run(f"{command} own.py:estimated")
        assert "estimate" in printed.replace(":estimated", "")
        assert "exact" not in printed


def test_without_a_model_there_are_roll_outs_and_a_reason(run):
    printed = run("train own.py:Drift --steps 50 --save a.npz")
    assert "95% interval" in printed
    assert "No exact grade" in printed
    assert "--engine compiled" not in printed
    report = run("evaluate own.py:Drift --load a.npz --json")
    assert report["interval"][0] < report["mean_return"] < report["interval"][1]
    assert report["grade"] is None
    assert report["why_no_grade"]
    assert "estimate_mdp" in run("solve own.py:Drift", status=1)


def test_a_bonus_is_given_up_when_time_runs_out(run, monkeypatch):
    monkeypatch.setattr(recognition, "PATIENCE_SECONDS", 1e-9)
    assert "No exact grade" in run("train own.py:Guess -o prize=7 --steps 50")


def test_the_advice_on_engines_works(run):
    assert "--engine compiled" in run("train own.py:Guess --steps 50")
    assert run("train own.py:Guess --steps 50 --engine compiled --json")["engine"] == "compiled"


def test_compare_derives_once(monkeypatch):
    calls, model = [], DerivedAdapter.model
    monkeypatch.setattr(
        DerivedAdapter, "model", lambda self, **how: calls.append(self) or model(self, **how)
    )
    results = tabgym.compare(
        "own.py:Guess", ["sarsa", "q-learning"], seeds=3, steps=9, metrics=["gap", "regret"], jobs=1
    )
    assert (len(calls), results.failures) == (1, [])


def test_exact_metrics_of_a_growing_table_are_the_same_compiled():
    def measured(engine):
        results = tabgym.compare(
            "own.py:pictured", "sarsa", seeds=4, steps=60, metrics="regret", engine=engine, jobs=1
        )
        return results.summary("regret")["mean"].tolist()

    assert measured("compiled") == measured("python") != [0]


@pytest.mark.parametrize(("shown", "title"), [(True, "Exact gap"), (False, "all-seeing")])
def test_the_window_measures_the_gap(shown, title):
    env = env_factory("own.py:Guess", {"shown": shown})()
    lane = AgentLane(QLearning(env.observation_space, env.action_space), env)
    lane.refresh(wait=True)
    assert lane.meter.points == [(0, pytest.approx(0.5))]
    assert any(title in name for name, _ in lane.curves())
    lane.close()
