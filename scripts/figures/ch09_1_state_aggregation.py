"""Figures 9.1 and 9.2 (left): state aggregation on the 1000-state walk.

Ten groups, 100,000 episodes, and α = 2 × 10⁻⁵ for Monte Carlo and 2 × 10⁻⁴ for TD. The references
are the least-squares weights and the TD fixed point, by linear algebra.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels
from long_walk import P, R, X, values_and_distribution

import tabgym
from tabgym.agents import GradientMonteCarlo, LinearTD
from tabgym.features import StateAggregation


def draw(quick: bool) -> Drawn:
    (figure, axes), env = panels(2), gym.make("tabgym/RandomWalk1000-v0")
    truth, mu = values_and_distribution()
    ours = tabgym.evaluate_policy(env, np.full((1000, 2), 0.5), 1).v
    checks = [near("largest error of the world's true values", abs(ours - truth).max(), 0, 1e-9)]
    spaces = env.observation_space, env.action_space
    groups = StateAggregation(env.observation_space, 10)
    weighted = X.T * mu
    methods = [
        (GradientMonteCarlo, 2e-5, np.linalg.solve(weighted @ X, weighted @ truth)),
        (LinearTD, 2e-4, np.linalg.solve(weighted @ (X - P @ X), weighted @ R)),
    ]
    for ax, (method, alpha, limit) in zip(axes, methods, strict=True):
        agent = method(*spaces, features=groups, alpha=alpha, gamma=1, seed=0)
        tabgym.train(agent, env, 100_000, seed=0)
        ax.plot(truth, "r", label="true value")
        ax.plot(agent.v, "b", label=method.__name__)
        ax.set(xlabel="state", ylabel="value", ylim=(-1, 1))
        ax.legend(loc="upper left")
        checks.append(near(f"{method.__name__}: weights", agent.w, limit.round(3), 0.04))
    share = agent.visits.sum(axis=1) / agent.steps
    scale = axes[0].twinx()
    scale.fill_between(range(1000), share, color="gray", alpha=0.4)
    scale.set(ylabel="share of time", ylim=(0, 0.0137))
    checks.append(near("share of time in the start state", share[499], 0.0137, 0.0003))
    return figure, checks


if __name__ == "__main__":
    main(draw)
