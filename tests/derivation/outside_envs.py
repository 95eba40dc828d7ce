"""Environments with no table that can be trusted. The benchmarks use them too."""

import gym_classics
import gym_simplegrid  # noqa: F401
import gymnasium as gym
import minigrid  # noqa: F401
from gymnasium import spaces, wrappers


class Shop(gym.Env):
    """Order up to 3 items a day for a shelf of 6. More customers come every third day."""

    def __init__(self):
        self.observation_space = spaces.Dict(stock=spaces.Discrete(7), day=spaces.Discrete(3))
        self.action_space = spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stock, self.day, self.takings = 2, 0, 0.0
        return {"stock": self.stock, "day": self.day}, {}

    def step(self, action):
        self.stock = min(self.stock + action, 6)
        sold = min(self.stock, self.np_random.poisson(4.0 if self.day == 2 else 1.5))
        self.stock, self.day = self.stock - sold, (self.day + 1) % 3
        reward = 3.0 * sold - action - 0.1 * self.stock
        self.takings += reward
        return {"stock": self.stock, "day": self.day}, reward, False, False, {"sum": self.takings}


class CornerToCorner(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"start_loc": 0, "goal_loc": 15})


def classic(name):
    if name not in gym.registry:
        gym_classics.register("gymnasium")
    return gym.make(name, max_episode_steps=200)


MAKERS = {
    "fickle Taxi": lambda: gym.make("Taxi-v4", fickle_passenger=True),
    "TransformReward": lambda: wrappers.TransformReward(
        gym.make("FrozenLake8x8-v1"), lambda reward: 10 * reward - 0.01
    ),
    "TransformObservation": lambda: wrappers.TransformObservation(
        gym.make("FrozenLake-v1"),
        lambda cell: divmod(cell, 4),
        spaces.Tuple([spaces.Discrete(4)] * 2),
    ),
    "StickyAction": lambda: wrappers.StickyAction(gym.make("CliffWalking-v1"), 0.25),
    "gym-classics gridworld": lambda: classic("ClassicGridworld-v0"),
    "gym-classics cliff": lambda: classic("CliffWalk-v0"),
    "gym-simplegrid": lambda: gym.make("SimpleGrid-4x4-v0"),
    "gym-simplegrid, fixed goal": lambda: CornerToCorner(gym.make("SimpleGrid-4x4-v0")),
    "MiniGrid Empty": lambda: gym.make("MiniGrid-Empty-5x5-v0"),
    "MiniGrid DoorKey": lambda: gym.make("MiniGrid-DoorKey-5x5-v0"),
    "shop": lambda: wrappers.TimeLimit(Shop(), 60),
}
