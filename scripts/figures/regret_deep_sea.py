"""Regret on DeepSea.

The horizon is the size, N. Medians of 5 runs of 8,000 episodes. A run has solved the sea once
half of its last 100 episodes found the treasure. Random actions find it once in 2^N episodes.
The median run of ε-greedy Q-learning solves no size, so it has no curve on the right.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, between, main, near, panels

import tabgym
from tabgym.agents import PSRL, OptimisticQLearning, QLearning

BEST = 0.99


def returns(cls: type, size: int, seed: int, episodes: int) -> np.ndarray:
    env = gym.make("tabgym/DeepSea-v0", size=size, map_seed=seed)
    options = {} if cls is QLearning else {"horizon": size}
    agent = cls(env.observation_space, env.action_space, gamma=1, seed=seed, **options)
    return tabgym.train(agent, env, episodes, seed=seed, engine="compiled", progress=False).returns


def episodes_to_solve(returns: np.ndarray) -> float:
    solved = np.convolve(returns > 0.5, np.ones(100))[: len(returns)] >= 50
    return solved.argmax() + 1 if solved.any() else np.inf


def draw(quick: bool) -> Drawn:
    sizes, seeds, episodes = ([10, 15], 3, 2000) if quick else ([5, 10, 15, 20, 25, 30], 5, 8000)
    figure, (left, right) = panels(2)
    needed, regret = {}, {}
    for cls in (PSRL, OptimisticQLearning, QLearning):
        runs = {n: [returns(cls, n, seed, episodes) for seed in range(seeds)] for n in sizes}
        needed[cls] = np.median([list(map(episodes_to_solve, runs[n])) for n in sizes], axis=1)
        regret[cls] = np.median(np.cumsum(BEST - np.array(runs[sizes[-1]]), axis=1), axis=0)
        left.plot(regret[cls], label=cls.__name__)
        right.loglog(sizes, needed[cls], "o-")
    left.set(xlabel="Episodes", ylabel=f"Regret at N = {sizes[-1]}")
    left.legend()
    right.set(xlabel="N", ylabel="Episodes to solve")
    right.set_xticks(sizes, map(str, sizes))
    right.set_xticks([], minor=True)
    powers = np.diff(np.log(needed[PSRL])) / np.diff(np.log(sizes))
    return figure, [
        between(f"Episodes that PSRL needs at N = {sizes}", needed[PSRL], 50, episodes),
        between("The power of N by which that grows, from each size to the next", powers, 0, 4),
        near(
            "Sizes from 15 up that ε-greedy Q-learning solves",
            np.isfinite(needed[QLearning][np.array(sizes) >= 15]).sum(),
            0,
        ),
        near("Its regret an episode at the largest", regret[QLearning][-1] / episodes, BEST, 0.01),
    ]


if __name__ == "__main__":
    main(draw)
