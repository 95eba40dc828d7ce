"""Figure 5.1: Monte Carlo prediction in blackjack.

The policy sticks on 20 or 21. Estimates are allowed four standard errors.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

import tabgym
from tabgym.agents import MonteCarloPrediction

SHAPE = (10, 10, 2)  # Sum from 12, dealer's card from the ace, usable ace.
HANDS = ([9, 9, 8, 8, 7, 0], [9, 0, 9, 0, 9, 1], 0)
REFERENCE = [0.8886, 0.6384, 0.4350, 0.1461, -0.7443, -0.5449]


def draw(quick: bool) -> Drawn:
    env, hit = gym.make("tabgym/Blackjack-v0"), np.arange(200) < 160
    figure, axes = panels(2, 2, size=(4.6, 3.6))
    for column, episodes in zip(axes.T, (10_000, 500_000), strict=True):
        spaces = env.observation_space, env.action_space
        agent = MonteCarloPrediction(*spaces, policy=hit, gamma=1, seed=0)
        tabgym.train(agent, env, episodes, seed=0)
        v = agent.v.reshape(SHAPE)
        for ax, ace in zip(column, (1, 0), strict=True):
            mesh = ax.pcolormesh(range(1, 11), range(12, 22), v[..., ace], vmin=-1, vmax=1)
            figure.colorbar(mesh, label="State value")
            ax.set_title(f"{'Usable' if ace else 'No usable'} ace, {episodes:,} episodes")
            ax.set(xlabel="Dealer showing", ylabel="Player's sum")
    exact = tabgym.evaluate_policy(env, hit, 1).v[:200].reshape(SHAPE)
    error = 4 / np.sqrt(agent.visits.sum(axis=1).reshape(SHAPE)[HANDS])
    return figure, [
        near(
            "Exact: 21 v 10, 21 v A, 20 v 10, 20 v A, 19 v 10, 12 v 2",
            exact[HANDS],
            REFERENCE,
            5e-5,
        ),
        near("The same after 500,000 episodes", v[HANDS], REFERENCE, error),
    ]


if __name__ == "__main__":
    main(draw)
