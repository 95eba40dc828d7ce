"""Regret on RiverSwim.

One unbroken swim of 50,000 steps, 100 runs, default settings. Regret is the best gain times the
steps, less the reward. The references for PSRL and UCRL2 are those of statisticalrl-learners.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, between, main, near, panels

import tabgym
from tabgym.agents import PSRL, UCBVI, UCRL2, OptimisticQLearning, QLearning

STEPS, PAPER = 50_000, "UCRL2, the paper's constants"
AGENTS = {
    "PSRL": PSRL,
    "UCBVI": UCBVI,
    "UCRL2": UCRL2,
    "OptimisticQLearning": OptimisticQLearning,
    PAPER: lambda *spaces, seed: UCRL2(*spaces, bonus=1, seed=seed),
    "QLearning": QLearning,
}


def draw(quick: bool) -> Drawn:
    env = gym.make("tabgym/RiverSwim-v0", max_episode_steps=STEPS)
    gain, seeds = tabgym.solve(env, criterion="average").gain, 20 if quick else 100
    results = tabgym.compare(env, AGENTS, seeds=seeds, steps=STEPS, jobs=1)
    steps = results.checkpoints
    regret = dict(zip(AGENTS, gain * steps - results.values("reward").mean(axis=1), strict=True))
    figure, ax = panels(size=(7, 4.4))
    for name, curve in regret.items():
        ax.plot(steps, curve, label=name)
    ax.set(xlabel="Steps", ylabel="Regret", yscale="log", ylim=(3, None))
    ax.legend(ncols=2, loc="lower right")
    # The reward of even the best policy has a standard deviation of about 140 over a run.
    noise = 3 * 140 / np.sqrt(seeds)
    return figure, [
        near("The best gain", gain, 0.428622, 1e-6),
        between("Final regret of PSRL", regret["PSRL"][-1], 0, 150 + noise),
        near("The same for UCRL2 with the paper's constants", regret[PAPER][-1], 18_000, 1000),
        between(
            "Share of the best reward that ε-greedy Q-learning misses",
            regret["QLearning"][-1] / (gain * STEPS),
            0.9,
            1,
        ),
    ]


if __name__ == "__main__":
    main(draw)
