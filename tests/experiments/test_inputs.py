"""A folder is refused once anything that its runs depended on has been edited."""

import shutil
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest

import tabgym

WORLD = """
import functools, pathlib
import gymnasium as gym
import numpy as np

read = lambda name="prize.txt": float(pathlib.Path(name).read_text())
cached = functools.cache(read)

class World(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self):
        self.prize = {built}

    def reset(self, *, seed=None, options=None):
        return 0, dict()

    def step(self, action):
        if {logs}:
            pathlib.Path("log.txt").write_text("step")
            pathlib.Path("log.txt").read_text()
        return 0, {stepped}, True, False, dict()
"""
run = partial(tabgym.compare, seeds=2, episodes=1, jobs=1, out="runs")


def world(built="read()", stepped="self.prize", logs=True):
    Path("world.py").write_text(WORLD.format(built=built, stepped=stepped, logs=logs))
    return partial(run, "world.py:World", "sarsa")


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"built": "cached()"},
        {"built": "float(np.loadtxt('prize.txt'))"},
        {"built": "0", "stepped": "read()"},
    ],
)
def test_an_edited_file_is_a_different_experiment(how):
    study = world(**how)
    for _ in range(2):
        Path("prize.txt").write_text("1")
        assert study().returns.tolist() == [[[1], [1]]]
    Path("prize.txt").write_text("2")
    with pytest.raises(ValueError, match=r"different experiment.*prize\.txt"):
        study()


def test_another_file_is_a_different_experiment():
    study = world("read(max(pathlib.Path().glob('prize*')))")
    Path("prize1").write_text("1"), Path("prize0").write_text("0"), study()
    Path("prize0").rename("prize2")
    with pytest.raises(ValueError, match="prize2"):
        study()


def test_a_project_may_move(monkeypatch):
    study = world("read(pathlib.Path('prize.txt').resolve())")
    Path("prize.txt").write_text("1"), study()
    Path("moved").mkdir()
    for name in ("world.py", "prize.txt", "runs"):
        shutil.move(name, "moved")
    monkeypatch.chdir("moved")
    assert study().returns.tolist() == [[[1], [1]]]
    assert not Path("log.txt").exists()


RULE = """
import contextlib, functools
import numpy as np
from tabgym.agents import Control

{decorator}
def helper(_): return 1.0

class Rule(Control):
    @functools.cached_property
    def extra(self): return 2.0

    def learn(self, s, a, *_):
        import own_bonus
        self.move_toward(s, a, float(helper(0)) + self.extra + own_bonus.bonus())
"""


@pytest.mark.parametrize(
    ("decorator", "edit"),
    [
        ("@functools.cache", "1.0"),
        ("@functools.singledispatch", "1.0"),
        ("@np.vectorize", "1.0"),
        ("@np.errstate(all='ignore')", "1.0"),
        ("", "2.0"),
        ("", "3.0"),
    ],
)
def test_an_edited_helper_is_a_different_experiment(decorator, edit, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    sources = {"rule.py": RULE.format(decorator=decorator), "own_bonus.py": "bonus = lambda: 3.0"}

    def study(number):
        for name, source in sources.items():
            Path(name).write_text(source.replace(edit, number))
        try:
            return run("FrozenLake-v1", "rule.py:Rule", engine="python")
        finally:
            sys.modules.pop("own_bonus", None)

    assert not study(edit).failures
    study(edit)
    with pytest.raises(ValueError, match="other configurations"):
        study("9.0")


def test_a_file_that_only_the_derivation_read_counts_through_the_model():
    study = partial(world("cached()", logs=False), metrics="gap")
    Path("prize.txt").write_text("1"), study(), study()
    Path("prize.txt").write_text("2")
    with pytest.raises(ValueError, match="a different experiment"):
        study()


@pytest.mark.parametrize("where", ["built", "stepped"])
@pytest.mark.parametrize("at_first", ["1", None])
def test_a_changed_environment_variable_is_a_different_experiment(where, at_first, monkeypatch):
    study = world(**{"built": "0", where: "float(__import__('os').getenv('PRIZE', 1))"})
    if at_first:
        monkeypatch.setenv("PRIZE", at_first)
    study()
    monkeypatch.setenv("SOMETHING_ELSE", "1")
    assert study().returns.tolist() == [[[1], [1]]]
    monkeypatch.setenv("PRIZE", "2")
    with pytest.raises(ValueError, match=r"different experiment.*variable PRIZE"):
        study()


class Priced(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self, prices):
        pass

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, float(self.spec.kwargs["prices"][500]), True, False, {}


@pytest.mark.parametrize("holding", [list, pd.Series])
def test_a_changed_keyword_of_a_spec_is_a_different_experiment(holding, monkeypatch):
    def study(price):
        prices = holding([0] * 500 + [price] + [0] * 500)
        spec = gym.envs.registration.EnvSpec("Priced-v0", Priced, kwargs={"prices": prices})
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return run(spec.id, "sarsa").returns.tolist()

    assert study(1) == study(1) == [[[1], [1]]]
    with pytest.raises(ValueError, match="different experiment"):
        study(2)
