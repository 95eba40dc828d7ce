"""Figure 8.2: Dyna-Q in a maze.

α = 0.1, γ = 0.95, 30 runs. The first episode is a random walk, the same for every n.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, between, main, near, panels

import tabgym

MAZE = "tabgym/DynaMaze-v0"


def draw(quick: bool) -> Drawn:
    params = {"planning_steps": [0, 5, 50], "alpha": 0.1, "gamma": 0.95, "model": "latest"}
    results = tabgym.compare(MAZE, "dyna-q", params, seeds=30, episodes=50)
    figure, ax = panels(size=(6.4, 4.2))
    results.plot("length", ax).set(xlim=(2, 50), ylim=(0, 900))
    steps = results.lengths.mean(axis=1)
    rows = gym.make(MAZE).unwrapped.grid.rows
    costly = gym.make("tabgym/Grid-v0", rows=rows, step_reward=1)
    walk = tabgym.evaluate_policy(costly, np.full((54, 4), 0.25), 1).start_value
    return figure, [
        between(
            "First episode of at most 25 steps",
            1 + (steps <= 25).argmax(axis=1),
            [22, 5, 3],
            [30, 6, 3],
        ),
        near("Steps in the last 10 episodes, n = 5 and 50", steps[1:, -10:].mean(axis=1), 17, 1),
        near("Exact length of the random walk", walk, 868.7, 0.05),
        near("Spread of the first episode across n", np.ptp(steps[:, 0]), 0),
    ]


if __name__ == "__main__":
    main(draw)
