"""Figures 3.2 and 3.5: the 5×5 gridworld.

γ = 0.9. Arrows show every optimal action.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

import tabgym


def draw(quick: bool) -> Drawn:
    env = gym.make("tabgym/Gridworld5x5-v0")
    random = tabgym.evaluate_policy(env, np.full((25, 4), 0.25), 0.9)
    best = tabgym.solve(env, 0.9)
    figure, (left, right) = panels(2)
    tabgym.plots.value_map(env, random.v, ax=left).set_title("Random policy")
    ties = tabgym.epsilon_greedy(best.q.round(9))
    tabgym.plots.value_map(env, best.v, ties, right).set_title("Optimal policy")
    return figure, [
        near("Random policy, top row", random.v[:5], [3.3, 8.8, 4.4, 5.3, 1.5], 0.051),
        near("Optimal, top row", best.v[:5], [22.0, 24.4, 22.0, 19.4, 17.5], 0.051),
        near("Both at A", [random.v[1], best.v[1]], [8.7893, 24.4194], 5e-5),
    ]


if __name__ == "__main__":
    main(draw)
