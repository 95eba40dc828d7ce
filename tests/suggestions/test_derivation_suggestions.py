"""What the refusals to derive or compile a model advise does work."""

import functools
import os
import random

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium import spaces, wrappers
from suggesting import suggests

import tabgym
from tabgym.agents import QLearning
from tabgym.compiler.introspection import bytecode
from tabgym.derivation import deriving
from tabgym.errors import NoModelError, NotCompilableError


class Coin(gym.Env):
    """One toss, which pays 1 with probability 1/4."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.begin()
        return 0, {}

    def step(self, action):
        return 1, self.pay(), True, False, {}

    def begin(self):
        pass

    def pay(self):
        return float(self.np_random.random() < 0.25)


def coin(**members):
    return type("Coin", (Coin,), members)()


def value(problem):
    return tabgym.solve(problem, gamma=0.9).start_value


def train(env, engine="compiled", steps=50):
    agent = QLearning(env.observation_space, env.action_space, seed=0)
    history = tabgym.train(agent, env, steps=steps, seed=0, engine=engine)
    assert (history.engine, sum(history.lengths) > 0) == (engine, True)


def test_a_global_generator_that_is_reached_another_way():
    def pay_unseen(_):
        from tabgym.support.rng import GLOBAL_GENERATORS

        return float(GLOBAL_GENERATORS[0].random() < 1e-9)

    with suggests(
        NoModelError, "call it as random.name(...) or np.random.name(...), or use self.np_random"
    ):
        value(coin(pay=pay_unseen))
    stored = [random.random]
    assert value(coin(pay=lambda _: float(stored[0]() < 0.25))) == 0.25
    assert value(coin(pay=lambda _: float(np.random.random() < 0.25))) == 0.25  # noqa: NPY002
    assert value(Coin()) == 0.25


def test_the_systems_randomness():
    with suggests(NoModelError, "draw from self.np_random instead"):
        value(coin(pay=lambda _: float(os.urandom(1)[0] < 64)))
    assert value(coin(pay=lambda self: float(self.np_random.integers(256) < 64))) == 0.25


def test_a_global_generator_cannot_be_compiled():
    with suggests(NotCompilableError, "draw from self.np_random instead") as caught:
        train(coin(pay=lambda _: float(random.random() < 0.25)))
    caught.match("the random module, at line .*random.random()")
    train(Coin())


def test_two_generators_cannot_be_compiled():
    def pay(self):
        other = self.observation_space.sample()
        return float(other + self.np_random.integers(2))

    with suggests(NotCompilableError, "draw from self.np_random instead") as caught:
        train(coin(pay=pay, observation_space=spaces.Discrete(2)))
    caught.match("a second generator, at line .*other = ")
    train(coin(pay=lambda self: float(self.np_random.integers(2, size=2).sum())))


def test_a_fixed_seed_in_reset():
    def reset(self, *, seed=None, options=None):
        return Coin.reset(self, seed=7)

    with suggests(
        NoModelError, "pass on only the seed that it is given, with super().reset(seed=seed)"
    ):
        value(coin(reset=reset))
    assert value(Coin()) == 0.25


def test_what_can_be_done_with_a_continuous_number():
    with suggests(NoModelError, "can only be scaled and shifted, and then compared, rounded or"):
        value(coin(pay=lambda self: np.sin(self.np_random.normal())))
    assert value(coin(pay=lambda self: 2 * self.np_random.normal(1) + 3)) == 5
    compared = coin(pay=lambda self: float(self.np_random.uniform(0, 4) > 1))
    assert value(compared) == pytest.approx(0.75)


def test_a_continuous_number_in_the_state():
    def prized(draw):
        def begin(self):
            self.prize = draw(self.np_random)

        return coin(begin=begin, pay=lambda self: float(self.prize > 1))

    with suggests(NoModelError, "draw among a few values with choice or integers"):
        value(prized(lambda rng: rng.uniform(0, 2)))
    assert value(prized(lambda rng: rng.choice([0.5, 1.5]))) == 0.5
    assert value(prized(lambda rng: rng.integers(4))) == 0.5


def test_state_that_outlives_an_episode():
    def pay(self):
        prize, self.prize = self.prize, 0.0
        return float(prize)

    with suggests(NoModelError, "have reset set everything that step changes"):
        value(coin(prize=1.0, pay=pay))
    assert value(coin(begin=lambda self: setattr(self, "prize", 1.0), pay=pay)) == 1


def test_a_cache():
    def pay(self):
        face = int(self.np_random.integers(3))
        if face not in self.squares:
            self.squares[face] = face**2
        return float(self.squares[face])

    @functools.cache
    def square(self, face):
        return face**2

    env = coin(squares={}, pay=pay)
    with suggests(
        NoModelError, "if it is only a record or a cache, say so with MDP.from_env(env, records="
    ):
        value(env)
    assert value(tabgym.MDP.from_env(env, records=("squares",))) == pytest.approx(5 / 3)
    cached = coin(square=square, pay=lambda self: self.square(int(self.np_random.integers(3))))
    assert value(cached) == pytest.approx(5 / 3)


def test_native_code():
    env = coin(pay=lambda _: psutil.cpu_count() / psutil.cpu_count())
    with suggests(
        NoModelError,
        "if it makes no random draws, keeps no state and changes nothing outside, say so with",
    ) as caught:
        value(env)
    caught.match(r'trust=\("psutil",\)')
    assert value(tabgym.MDP.from_env(env, trust=("psutil",))) == 1


def test_a_draw_that_the_compiled_engine_does_not_make():
    env = coin(pay=lambda self: float(self.np_random.weibull(2) > 1))
    with suggests(NotCompilableError, 'train with engine="python"'):
        train(env)
    train(env, "python")


def test_an_estimate_where_there_is_no_model():
    env = coin(pay=lambda self: float(np.sin(self.np_random.normal()) > 0))
    with suggests(NoModelError, "tabgym.estimate_mdp(env, steps=...) samples an estimate instead"):
        value(env)
    # This is four standard errors.
    assert value(tabgym.estimate_mdp(env, steps=1600, seed=0)) == pytest.approx(0.5, abs=0.05)


def test_a_draw_in_a_neglected_tail():
    env = coin(pay=lambda self: float(self.np_random.poisson(1.2345)))
    value(env)
    # No real run reaches a tail of 1e-17, so a draw of 2 is made to lead there.
    graph = deriving._RECENT[0].graph
    graph.replay.records[graph.spans.root[1] + 4 + 2] = 0
    with suggests(RuntimeError, 'train with engine="python"'):
        train(env, steps=1000)
    train(env, "python", steps=1000)


def test_autoreset():
    env = wrappers.Autoreset(Coin())
    with suggests(NoModelError, "the Autoreset wrapper reports false steps, so remove it"):
        value(env)
    assert value(env.env) == 0.25


def test_a_vector_environment():
    with suggests(TypeError, "use gym.make, not gym.make_vec"):
        tabgym.MDP.from_env(gym.make_vec("FrozenLake-v1", 2))
    assert tabgym.MDP.from_env(gym.make("FrozenLake-v1")).n_states == 16


def test_a_world_that_changes():
    env = gym.make("tabgym/BlockingMaze-v0")
    with suggests(NoModelError, "env.unwrapped.mdp is its present layout"):
        tabgym.solve(env)
    # The way round the right end of the wall takes ten steps.
    assert value(env.unwrapped.mdp) == pytest.approx(0.9**9)


def test_an_unknown_python_derives_nothing(monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(bytecode, "NEWEST_PYTHON", (3, 10))
        with suggests(NoModelError, "this Python is newer than any whose bytecode tabgym knows"):
            value(coin())
        train(coin(), engine="python")
    assert value(coin()) == pytest.approx(0.25)
