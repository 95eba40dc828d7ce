"""What the figures of chapter 2 share: runs of 1,000 pulls on the ten-armed testbed."""

from typing import Any

import gymnasium as gym
import numpy as np

import tabgym
from tabgym.agents import QLearning, Reinforce
from tabgym.schedules import by_visits

PULLS = 1000
AVERAGE = by_visits(power=1)


class ActionValues(QLearning):
    """The simple bandit algorithm of §2.4, with a note of each arm that it pulls."""

    def __init__(self, *spaces: Any, **options: Any) -> None:
        super().__init__(*spaces, **{"alpha": AVERAGE} | options)
        self.pulled = np.zeros(PULLS, int)

    def learn(self, state: int, action: int, reward: float, after: int, ended: bool) -> None:
        self.pulled[self.steps - 1] = action
        super().learn(state, action, reward, after, ended)


class GradientBandit(Reinforce):
    """The gradient bandit algorithm of §2.8, with the same note."""

    def __init__(self, *spaces: Any, **options: Any) -> None:
        super().__init__(*spaces, value_alpha=AVERAGE, **options)
        self.pulled = np.zeros(PULLS, int)

    def learn(self, state: int, action: int, reward: float, after: int, ended: bool) -> None:
        self.pulled[self.steps - 1] = action
        super().learn(state, action, reward, after, ended)


def curves(cls: Any, runs: int, mean: float = 0, **options: Any) -> tuple[Any, Any]:
    """The average reward at each step, and the percentage of runs that pull the best arm."""
    env, rewards, optimal = gym.make("tabgym/Bandit-v0", mean=mean), 0, 0
    for seed in range(runs):
        agent = cls(env.observation_space, env.action_space, seed=seed, **options)
        rewards += tabgym.train(agent, env, steps=PULLS, seed=seed, engine="compiled").returns
        optimal += agent.pulled == env.unwrapped.means.argmax()
    return rewards / runs, 100 * optimal / runs


def margins(runs: int) -> tuple[float, float]:
    """The tolerances of a reward and a percentage: 0.05 and 3 at 2,000 runs, and more at fewer."""
    widening = (2000 / runs) ** 0.5
    return 0.05 * widening, 3 * widening
