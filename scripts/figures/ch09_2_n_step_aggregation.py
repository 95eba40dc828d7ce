"""Figure 9.2 (right): n-step TD with 20 groups on the 1000-state walk.

A table over the groups is the same as state aggregation. The error is averaged over all states and
the first 10 episodes, in 20 runs. The reference is the book's box, run here on walks of its own.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels
from long_walk import values_and_distribution

import tabgym
from tabgym.agents import NStepTD

TRUTH = values_and_distribution()[0]


def error(w: np.ndarray) -> float:
    return np.sqrt(np.mean((np.repeat(w, 50) - TRUTH) ** 2))


def ours(env: gym.Env, n: int, alpha: float, seed: int) -> float:
    agent = NStepTD(env.observation_space, env.action_space, n=n, alpha=alpha, gamma=1, seed=seed)
    errors = []
    for episode in range(10):
        tabgym.train(agent, env, 1, seed=10 * seed + episode)
        errors.append(error(agent.v))
    return np.mean(errors)


def box(n: int, alpha: float, seed: int) -> float:
    rng, w, errors = np.random.default_rng(seed), np.zeros(20), []
    for _ in range(10):
        states = [499]
        while 0 <= states[-1] < 1000:
            jump = int(rng.random() * 200) - 100
            states.append(states[-1] + jump + (jump >= 0))
        end = len(states) - 1
        for t in range(end):
            g = w[states[t + n] // 50] if t + n < end else np.sign(states[-1])
            w[states[t] // 50] += alpha * (g - w[states[t] // 50])
        errors.append(error(w))
    return np.mean(errors)


def draw(quick: bool) -> Drawn:
    (figure, ax), checks, runs = panels(), [], range(20)
    walk = gym.make("tabgym/RandomWalk1000-v0")
    env = gym.wrappers.TransformObservation(walk, lambda s: s // 50, gym.spaces.Discrete(20))
    alphas = [0.4] if quick else [0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1]
    for n in (4,) if quick else (1, 2, 4, 8, 16, 64):
        errors = np.array([[ours(env, n, alpha, seed) for seed in runs] for alpha in alphas])
        ax.plot([0, *alphas], [error(np.zeros(20)), *errors.mean(axis=1)], label=f"n = {n}")
        best = errors.mean(axis=1).argmin()
        reference = [box(n, alphas[best], seed) for seed in range(200)]
        margin = 4 * np.std(reference) * np.sqrt(1 / len(runs) + 1 / 200)
        what = f"n = {n} at its best α, {alphas[best]}"
        checks.append(near(what, errors[best].mean(), np.mean(reference).round(3), margin))
    ax.set(xlabel="α", ylabel="RMS error", ylim=(0.1, 0.6))
    ax.legend(ncols=2)
    return figure, checks


if __name__ == "__main__":
    main(draw)
