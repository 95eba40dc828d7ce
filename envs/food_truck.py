"""An ordinary Gymnasium environment, whose model tabgym derives: how much should a truck cook?

tabgym solve envs/food_truck.py:FoodTruck --gamma 0.95 -o demand=3
"""

from typing import Any

import gymnasium as gym


class FoodTruck(gym.Env[int, int]):
    """The observation is the meals in stock, and the action is how many more to cook.

    A meal costs 2 to cook and sells for 5. One that is left over costs 0.5 to keep, and spoils
    with probability 0.3. Demand is Poisson, and the season lasts `days` days.
    """

    def __init__(self, capacity: int = 6, demand: float = 2.0, days: int = 30) -> None:
        self.capacity, self.demand, self.days = capacity, demand, days
        self.observation_space = gym.spaces.Discrete(capacity + 1)
        self.action_space = gym.spaces.Discrete(capacity + 1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.stock = self.day = 0
        return self.stock, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        ready = min(self.stock + int(action), self.capacity)
        sold = min(ready, int(self.np_random.poisson(self.demand)))
        left = ready - sold
        self.stock = left - int(self.np_random.binomial(left, 0.3))
        self.day += 1
        return self.stock, 5 * sold - 2 * action - 0.5 * left, False, self.day >= self.days, {}
