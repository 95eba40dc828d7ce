"""Noisy rewards have NumPy's bits, whether or not it fuses a multiplication with an addition."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from helpers import build

import tabgym
from tabgym.agents import QLearning
from tabgym.derivation.chance import fusing
from tabgym.derivation.chance.brancher import Brancher
from tabgym.derivation.chance.real_numbers import split_reward
from tabgym.derivation.chance.replay import replay_of, shape_of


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


REWARDS = [
    lambda rng: rng.normal(1, 0.3),
    lambda rng: rng.uniform(2, 5),
    lambda rng: 0.7 * rng.normal(rng.uniform(0.1, 0.5), 0.3) + 0.1,
    lambda rng: price if (price := rng.uniform(2, 5)) > 4 else 0.0,
]


@pytest.mark.parametrize("is_apple", [False, True])
@pytest.mark.parametrize("reward", REWARDS)
def test_noisy_rewards_are_replayed_to_the_last_bit(reward, is_apple, monkeypatch):
    monkeypatch.setattr(fusing, "NUMPY_FUSES", is_apple or fusing.NUMPY_FUSES)
    brancher, real, twin = Brancher(), np.random.default_rng(0), np.random.default_rng(0)
    stand_in = brancher.generator(0)
    tree = brancher.explore(lambda: split_reward(reward(stand_in))[0], tuple)
    replay, (root,) = replay_of([shape_of(tree)])
    for _ in range(500):
        mean = tree.leaves[replay.walk(root, twin)].result
        assert replay.noisy_reward(mean) == reward(Fused(real) if is_apple else real)


class Noisy(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, REWARDS[action](self.np_random), True, False, {}


def test_noisy_rewards_derive_and_train_with_the_same_bits():
    np.testing.assert_allclose(tabgym.MDP.from_env(Noisy()).reward[0], [1, 3.5, 0.31, 1.5])
    returns = []
    for engine in ("python", "compiled"):
        env = Noisy()
        history = tabgym.train(build(QLearning, env, epsilon=1), env, 2000, seed=0, engine=engine)
        returns.append(history.returns.tolist())
    assert returns[0] == returns[1]
