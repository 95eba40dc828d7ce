"""A model is reused only while everything that went into it is unchanged."""

import calendar
import decimal
import functools
import importlib
import math
import os
import statistics
import sys
import types
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pygame
import pytest
from blanks import Blank, blank, once, value

from tabgym import MDP


class Tile(str):
    pass


def tile(goal):
    made = Tile("G")
    made.goal = goal
    return made


HOLDERS = {
    "Rect": (lambda goal: pygame.Rect(goal, 0, 1, 1), lambda held: held.x),
    "slice": (slice, lambda held: held.stop),
    "mapping proxy": (lambda goal: types.MappingProxyType({"goal": goal}), lambda x: x["goal"]),
    "view of keys": (lambda goal: {goal: 0}.keys(), max),
    "text with an attribute": (tile, lambda held: held.goal),
    "Series": (lambda goal: pd.Series([goal]), lambda held: held[0]),
    "masked array": (lambda goal: np.ma.array([goal]), lambda held: held[0]),
    "ufunc": (
        {2: np.minimum, 5: np.maximum, 8: np.bitwise_or}.get,
        lambda f: f(2, 5) + (f(2, 5) > 5),
    ),
}


class Walk(Blank):
    def __init__(self, held, read):
        self.held, self.read = held, read

    def begin(self):
        self.at = 0

    def act(self, action):
        self.at += 1
        return float(is_there := bool(self.at == self.read(self.held))), is_there


@pytest.mark.parametrize("holder", HOLDERS)
def test_new_environments_have_their_own_goals(holder):
    hold, read = HOLDERS[holder]
    found = [value(Walk(hold(goal), read)) for goal in (2, 5, 8)]
    assert found == pytest.approx([0.9, 0.6561, 0.4782969])


def is_reused(env):
    return MDP.from_env(env).outcomes is MDP.from_env(env).outcomes


@pytest.mark.parametrize(
    "read",
    [
        lambda: Path("price.txt").read_text(),
        lambda: np.loadtxt("price.txt"),
        lambda: pd.read_csv("price.txt", header=None).iloc[0, 0],
        lambda: 1 + Path("2.flag").exists(),
        lambda: 1 + os.access("2.flag", os.R_OK),
        lambda: len(list(Path().glob("*.flag"))),
        lambda: os.environ["PRICE"],
    ],
)
def test_a_price_from_outside(read, monkeypatch):
    env = once(lambda self: float(read()))
    for price in (1, 2):
        Path("price.txt").write_text(str(price))
        Path(f"{price}.flag").touch()
        if "environ" in read.__code__.co_names:
            monkeypatch.setenv("PRICE", str(price))
        assert value(env) == price
        assert is_reused(env)


def test_a_price_in_the_spec():
    env = once(lambda self: self.spec.kwargs["price"])
    env.spec = gym.envs.registration.EnvSpec("Priced-v0", kwargs={"price": 1.0})
    assert value(env) == 1
    env.spec.kwargs["price"] = 2.0
    assert value(env) == 2


def importing_pay(self):
    import price_list

    return price_list.PRICE


@pytest.fixture
def price_list(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    yield Path("price_list.py")
    sys.modules.pop("price_list", None)


def test_a_module_that_only_step_imports(price_list):
    env = once(importing_pay)
    for price in (1, 2):
        price_list.write_text(f"PRICE = {price}")
        assert value(env) == price
    assert "price_list" not in sys.modules
    importlib.import_module("price_list").PRICE = 3
    assert value(env) == 3
    sys.modules["price_list"].PRICE = 4
    assert value(env) == 4
    assert is_reused(env)


def test_state_in_a_module_that_only_step_imports(price_list):
    def begin(self):
        import price_list

        price_list.left = 2

    def act(self, action):
        import price_list

        price_list.left -= 1
        return 1.0, not price_list.left

    price_list.write_text("left = 0")
    assert value(blank(act, begin)) == pytest.approx(1.9)


def test_a_global_of_an_installed_environment(monkeypatch):
    from gymnasium.envs.toy_text import cliffwalking

    env = gym.wrappers.TransformReward(gym.make("CliffWalking-v1"), float)
    assert value(env, 1) == -13
    monkeypatch.setattr(cliffwalking, "categorical_sample", lambda chances, rng: 0)
    monkeypatch.setattr(cliffwalking.CliffWalkingEnv, "reset", reset_by_the_goal)
    assert value(env, 1) == -1


def reset_by_the_goal(self, *, seed=None, options=None):
    self.s = 35
    return 35, {}


def test_a_library_that_the_user_has_patched(monkeypatch):
    env = gym.wrappers.TransformReward(once(lambda self: 1.0), float)
    with monkeypatch.context() as patch:
        assert value(env) == 1
        patch.setattr(gym.wrappers.TransformReward, "reward", lambda self, reward: 7.0)
        assert value(env) == 7
    env.is_new = True
    assert value(env) == 1


@pytest.mark.parametrize(
    ("library", "name", "other", "expected"),
    [
        (np.random, "binomial", lambda *_: 2, 2),
        (np.random, "binomial", functools.partial(max, 5), 5),
        (statistics, "median", statistics.mean, 6),
    ],
)
def test_a_function_that_is_put_in_a_library(library, name, other, expected, monkeypatch):
    env = once(lambda self: np.random.binomial(3, 1) * statistics.median([1, 1, 4]))  # noqa: NPY002
    assert value(env) == 3
    monkeypatch.setattr(library, name, other)
    assert value(env) == expected


def test_an_edit_to_a_part_of_the_state_that_reset_leaves_alone():
    def act(self, action):
        self.facts[0] += 1
        return float(self.facts[1]), self.facts[0] == 2

    env = blank(act, lambda self: self.facts.__setitem__(0, 0), facts=[0, 1])
    assert value(env) == pytest.approx(1.9)
    env.facts[1] = 2
    assert value(env) == pytest.approx(3.8)


@pytest.mark.parametrize("caching", [functools.cache, functools.lru_cache(2)])
def test_what_a_cache_already_holds_is_what_counts(caching):
    read = caching(lambda name: float(Path(name).read_text()))
    env = once(lambda self: read("price.txt"))
    Path("price.txt").write_text("1")
    read("price.txt")
    Path("price.txt").write_text("2")
    assert value(env) == 1
    read.cache_clear()
    assert value(env) == 2


def test_the_settings_of_the_process(monkeypatch):
    env = once(lambda self: float(round(decimal.Decimal(sys.argv[-1]) + 0, 0)))
    monkeypatch.setattr(sys, "argv", ["program", "2.5"])
    assert value(env) == 2
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        assert value(env) == 3


def test_the_first_day_of_the_week(monkeypatch):
    """February 2021 began on a Monday and had 28 days."""
    env = once(lambda self: float(len(calendar.monthcalendar(2021, 2))))
    assert value(env) == 4
    monkeypatch.setattr(calendar.c, "firstweekday", calendar.SUNDAY)
    assert value(env) == 5


TARIFFS = """
_rate, _config = 1, {"rate": 1}
def _helper(): return _rate * _config["rate"] * Tariff.rate
def price(): return _helper()
class Tariff:
    rate = 1
    def price(self): return _helper()
"""


@pytest.mark.parametrize(
    "held", [lambda x: x, lambda x: types.SimpleNamespace(price=x.price), lambda x: x.Tariff()]
)
def test_the_settings_that_an_installed_library_keeps(held, monkeypatch):
    Path("site-packages").mkdir()
    Path("site-packages/tariffs.py").write_text(TARIFFS)
    monkeypatch.syspath_prepend(Path("site-packages").absolute())
    monkeypatch.delitem(sys.modules, "tariffs", raising=False)
    tariffs = importlib.import_module("tariffs")
    env = once(lambda self: float(self.held.price()), held=held(tariffs))
    assert value(env) == 1
    tariffs._rate = 2
    assert value(env) == 2
    tariffs._config["rate"] = 3
    assert value(env) == 6
    tariffs.Tariff.rate = 5
    assert value(env) == 30
    assert is_reused(env)
    tariffs._helper = lambda: 7
    assert value(env) == 7


def test_the_sign_of_a_zero_in_the_state():
    def act(self, action):
        self.y, heading = -self.y, math.atan2(self.y, -1.0)
        return heading, False

    env = blank(act, lambda self: setattr(self, "y", 0.0))
    assert value(env, 0.5) == pytest.approx(math.pi / 1.5)
