"""The gambler's problem (Sutton & Barto, Example 4.3)."""

import gymnasium as gym
import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks


class Gambler(World):
    """Stake capital on a coin until it is all lost or reaches the goal.

    Observation: Discrete(goal + 1), the capital.
    Actions: The stake, from 1 up to what is held or needed. There is no stake of 0: it would tie
        with the best and never end.
    Rewards: 1 on reaching the goal, and otherwise 0.
    Episodes: They start with any capital between 0 and the goal, and end at either.

    Args:
        heads: The chance of winning a stake.
        goal: The capital to reach.
    """

    def __init__(self, heads: float = 0.4, goal: int = 100, render_mode: str | None = None) -> None:
        heads = checks.number("heads", heads, 0, 1)
        self.goal = goal = checks.integer("goal", goal, 2, 5000)
        capital, stake = np.mgrid[: goal + 1, 1 : goal // 2 + 1]
        legal = stake <= np.minimum(capital, goal - capital)
        after = (capital[legal][:, None] + stake[legal][:, None] * [1, -1]).ravel()
        pair = np.flatnonzero(legal).repeat(2)
        chance = np.tile([heads, 1 - heads], legal.sum())
        outcomes = Outcomes(pair, chance, after, after == goal, after % goal == 0)
        stakes = gym.spaces.Discrete(goal // 2, start=1)
        start = legal.any(axis=1) / (goal - 1)
        super().__init__(
            MDP(goal + 1, goal // 2, outcomes, start, action_space=stakes), render_mode
        )

    def text(self) -> str:
        return f"capital: {self.s} of {self.goal}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        return gauges("The gambler", {"Capital": self.s}, self.goal)
