"""Figure 5.2: Monte Carlo with exploring starts in blackjack.

A few hands are nearly ties, so single runs get them wrong. Counts are medians of five runs.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, between, main, near, panels

import tabgym
from tabgym.agents import MonteCarloControl


def draw(quick: bool) -> Drawn:
    env = gym.make("tabgym/Blackjack-v0")
    optimal, wrong = tabgym.solve(env, 1).policy[:200], np.zeros((5, 2))
    for seed in range(5):
        spaces = env.observation_space, env.action_space
        agent = MonteCarloControl(*spaces, exploring_starts=True, gamma=1, seed=seed)
        for stage, episodes in enumerate((500_000, 4_500_000)):
            tabgym.train(agent, env, episodes, seed=None if stage else seed)
            wrong[seed, stage] = np.sum(agent.policy != optimal)
    figure, axes = panels(2, 2, size=(4.4, 3.6))
    for row, policy, title in zip(axes, (optimal, agent.policy), ("exact", "learned"), strict=True):
        for ax in tabgym.plots.blackjack_policy(env, policy, row):
            ax.set_title(f"{ax.get_title()}, {title}")
    hard, soft = (12 + optimal.reshape(10, 10, 2).sum(axis=0)).T
    return figure, [
        near("Lowest sum to stick on, dealer A to 10", hard, [17, 13, 13, 12, 12, 12, *[17] * 4]),
        near("The same with a usable ace", soft, [19, *[18] * 7, 19, 19]),
        between("Wrong cells after 0.5 and 5 million", np.median(wrong, axis=0), [1, 0], [6, 2]),
    ]


if __name__ == "__main__":
    main(draw)
