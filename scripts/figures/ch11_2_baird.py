"""Figure 11.2: off-policy linear TD diverges on Baird's counterexample.

α = 0.01 and γ = 0.99. The dots are the mean of 200 runs. The reference is dynamic programming,
which makes the expected update.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

import tabgym
from tabgym.agents import LinearTD

START = np.array([1, 1, 1, 1, 1, 1, 10, 1.0])


def run(seed: int, stride: int) -> np.ndarray:
    """The weights after every `stride` steps."""
    env = gym.make("tabgym/Baird-v0")
    book = {name: getattr(env.unwrapped, name) for name in ("features", "policy", "behavior")}
    agent = LinearTD(env.observation_space, env.action_space, alpha=0.01, seed=seed, **book)
    agent.w, weights = START, [START]
    for part in range(1000 // stride):
        tabgym.train(agent, env, steps=stride, seed=1000 * seed + part)
        weights.append(agent.w.copy())
    return np.array(weights)


def expected() -> np.ndarray:
    """The book's semi-gradient dynamic programming, for 1000 sweeps."""
    x = np.zeros((7, 8))
    x[range(6), range(6)], x[:6, 7], x[6, 6:] = 2, 1, (1, 2)
    weights = [START]
    for _ in range(1000):
        v = x @ weights[-1]
        weights.append(weights[-1] + 0.01 / 7 * (0.99 * v[6] - v) @ x)
    return np.array(weights)


def draw(quick: bool) -> Drawn:
    (figure, (left, right)), sweeps = panels(2), expected()
    left.plot(range(0, 1001, 10), run(0, 10), label=[f"w{i}" for i in range(1, 9)])
    left.set(title="Semi-gradient off-policy TD", xlabel="step", ylabel="weight")
    left.legend(ncols=2)
    last = np.array([run(seed, 1000)[-1] for seed in range(30 if quick else 200)])
    right.plot(sweeps)
    right.plot(np.full(8, 1000), last.mean(axis=0), "k.", label="mean of TD's runs")
    right.set(title="Semi-gradient DP", xlabel="sweep")
    right.legend()
    error = 4 * last.std(axis=0) / np.sqrt(len(last))
    what = "mean weights after 1000 steps, within four standard errors"
    return figure, [near(what, last.mean(axis=0), sweeps[-1].round(2), error)]


if __name__ == "__main__":
    main(draw)
