"""Figure 10.2: semi-gradient Sarsa with tile coding on the mountain car.

Eight tilings of 8 × 8 tiles, ε = 0 and no time limit. The book averages 100 runs, and this 2.
The references are from a separate simulation of the car and the book's box.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

import tabgym
from tabgym.agents import LinearSarsa

# For each 8α, the mean steps in these episodes, and about how much that varies between runs.
REFERENCES = {
    (0, 5): {0.1: (1852, 145), 0.2: (1262, 98), 0.5: (816, 67)},
    (0, 100): {0.1: (386.8, 4), 0.2: (290.0, 4), 0.5: (211.6, 4)},
    (400, 500): {0.1: (140.7, 4), 0.2: (123.1, 4), 0.5: (116.2, 4)},
}


def lengths(alpha: float, episodes: int, seed: int) -> np.ndarray:
    env = gym.make("MountainCar-v0").unwrapped
    options = {"alpha": alpha / 8, "gamma": 1, "epsilon": 0, "lam": 0, "seed": seed}
    agent = LinearSarsa(env.observation_space, env.action_space, **options)
    return tabgym.train(agent, env, episodes, seed=seed).lengths


def draw(quick: bool) -> Drawn:
    (figure, ax), checks = panels(), []
    runs, episodes = (1, 5) if quick else (2, 500)
    for alpha in (0.5,) if quick else (0.1, 0.2, 0.5):
        steps = np.mean([lengths(alpha, episodes, seed) for seed in range(runs)], axis=0)
        ax.semilogy(steps, label=f"α = {alpha}/8", linewidth=0.8)
        for (first, last), by_alpha in REFERENCES.items():
            if last <= episodes:
                mean, sd = by_alpha[alpha]
                what = f"α = {alpha}/8: steps in episodes {first + 1} to {last}"
                checks.append(near(what, steps[first:last].mean(), mean, 4 * sd / runs**0.5))
    ax.set(xlabel="episode", ylabel="steps per episode", ylim=(90, 1000))
    ax.legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)
