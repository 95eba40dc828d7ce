"""A model derived from an environment's code equals the table that Gymnasium ships with it."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import tabgym

OPTIONS = [
    ("FrozenLake-v1", {}),
    ("FrozenLake-v1", {"is_slippery": False}),
    ("FrozenLake-v1", {"success_rate": 0.8}),
    ("FrozenLake-v1", {"success_rate": 1.0}),
    ("FrozenLake-v1", {"success_rate": 0.0}),
    ("FrozenLake-v1", {"reward_schedule": (10, -5, -0.25)}),
    ("FrozenLake-v1", {"desc": ["SFHG", "FFFF", "HSFG"]}),
    ("FrozenLake-v1", {"desc": generate_random_map(6, seed=0)}),
    ("FrozenLake8x8-v1", {}),
    ("CliffWalking-v1", {}),
    ("CliffWalkingSlippery-v1", {}),
    ("Taxi-v4", {}),
    ("Taxi-v4", {"is_rainy": True}),
    ("Taxi-v4", {"is_rainy": True, "rainy_probability": 0.5}),
]


class Unknown(gym.Wrapper):
    """Changes nothing, but only running it can show that."""

    def step(self, action):
        return self.env.step(action)


def merged(outcomes):
    chances = Counter()
    for probability, next_state, reward, terminated in outcomes:
        if probability:
            chances[int(next_state), float(reward), bool(terminated)] += probability
    return dict(chances)


@pytest.mark.parametrize(("name", "options"), OPTIONS, ids=str)
def test_every_reachable_row_equals_gymnasiums(name, options):
    env = gym.make(name, **options)
    table, start = env.unwrapped.P, env.unwrapped.initial_state_distrib
    derived, known = tabgym.MDP.from_env(Unknown(env)), tabgym.MDP.from_dict(table, start)
    assert derived.start == pytest.approx(start, abs=1e-12)
    rows = derived.to_env().unwrapped.P
    for state in np.flatnonzero(known.reachable).tolist():
        for action, outcomes in table[state].items():
            assert merged(rows[state][action]) == pytest.approx(merged(outcomes), abs=1e-12)
