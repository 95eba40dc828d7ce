"""Noisy rewards have NumPy's bits, whether or not it fuses a multiplication with an addition."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from helpers import build

import tabgym
from tabgym.agents import QLearning
from tabgym.derivation.chance import fusing
from tabgym.derivation.chance.generators import StandIn


def rounded_once(shift, scale, draw):
    return float(Fraction(shift) + Fraction(scale) * Fraction(draw))


class Fused:
    """What a generator gives on Apple Silicon."""

    def __init__(self, rng):
        self.rng = rng

    def normal(self, mean, sd):
        return rounded_once(mean, sd, self.rng.standard_normal())

    def uniform(self, low, high):
        return rounded_once(low, high - low, self.rng.random())


class Noisy(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(4)

    def __init__(self, is_apple):
        self.is_apple = is_apple

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        rng = self.np_random
        if self.is_apple and not isinstance(rng, StandIn):
            rng = Fused(rng)
        if action == 0:
            reward = rng.normal(1, 0.3)
        elif action == 1:
            reward = rng.uniform(2, 5)
        elif action == 2:
            reward = 0.7 * rng.normal(rng.uniform(0.1, 0.5), 0.3) + 0.1
        else:
            price = rng.uniform(2, 5)
            reward = price if price > 4 else 0.0
        return 0, reward, True, False, {}


@pytest.mark.parametrize("is_apple", [False, True])
def test_noisy_rewards_derive_and_are_replayed_to_the_last_bit(is_apple, monkeypatch):
    monkeypatch.setattr(fusing, "NUMPY_FUSES", is_apple or fusing.NUMPY_FUSES)
    np.testing.assert_allclose(tabgym.MDP.from_env(Noisy(is_apple)).reward[0], [1, 3.5, 0.31, 1.5])
    returns = []
    for engine in ("python", "compiled"):
        env = Noisy(is_apple)
        history = tabgym.train(build(QLearning, env, epsilon=1), env, 2000, seed=0, engine=engine)
        returns.append(history.returns.tolist())
    assert returns[0] == returns[1]
