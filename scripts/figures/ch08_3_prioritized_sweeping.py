"""Example 8.4: prioritized sweeping in ever finer mazes.

n = 5, α = 0.5, γ = 0.95, θ = 0.0001. A run stops once its greedy path is within 20% of 14 steps
times the resolution. Medians of 100 runs; Dyna-Q makes 6 updates a step.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

import tabgym
from tabgym.agents import DynaQ, PrioritizedSweeping

REFERENCE = {PrioritizedSweeping: [920, 6900, 23_000], DynaQ: [5700, 24_000, 67_000]}


def updates_needed(method: type, env: gym.Env, longest: int, seed: int) -> int:
    options = {"theta": 1e-4} if method is PrioritizedSweeping else {}
    options |= {"planning_steps": 5, "alpha": 0.5, "gamma": 0.95, "model": "latest", "seed": seed}
    agent = method(env.observation_space, env.action_space, **options)
    env.reset(seed=seed)
    while not arrives(agent.q.argmax(axis=1), env, longest):
        tabgym.train(agent, env, 1)
    return agent.updates if method is PrioritizedSweeping else 6 * agent.steps


def arrives(policy: np.ndarray, env: gym.Env, steps: int) -> bool:
    state = env.reset()[0]
    for _ in range(steps):
        state, _, terminated, *_ = env.step(policy[state])
        if terminated:
            return True
    return False


def draw(quick: bool) -> Drawn:
    (figure, ax), checks = panels(size=(6.4, 4.2)), []
    envs = [gym.make("tabgym/DynaMaze-v0", resolution=k) for k in ([1] if quick else [1, 2, 3])]
    for (method, reference), style in zip(REFERENCE.items(), ("o-", "s--"), strict=True):
        medians = [
            np.median([updates_needed(method, env, int(1.2 * 14 * k), seed) for seed in range(100)])
            for k, env in enumerate(envs, 1)
        ]
        ax.semilogy([47, 188, 423][: len(envs)], medians, style, label=method.__name__)
        expected = np.array(reference[: len(envs)])
        checks.append(near(f"{method.__name__} by resolution", medians, expected, 0.3 * expected))
    ax.set(xlabel="Open cells", ylabel="Updates until near-optimal", ylim=(500, 1e5))
    ax.legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)
