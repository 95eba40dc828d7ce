"""Example 6.5: Sarsa in the windy gridworld.

α = 0.5, 8,000 steps, 100 runs. Counts of episodes are allowed four standard errors.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, main, near, panels

import tabgym

WORLDS = {"Four moves": "", "King's moves": "King", "Stochastic wind": "Stochastic"}


def draw(quick: bool) -> Drawn:
    (figure, (left, right)), finished, shortest = panels(2), [], []
    steps = np.arange(0, 8001, 50)
    for (label, kind), dashes in zip(WORLDS.items(), ("-", "--", "-."), strict=True):
        name = f"tabgym/WindyGridworld{kind}-v0"
        results = tabgym.compare(name, "sarsa", {"alpha": 0.5, "gamma": 1}, seeds=100, steps=8000)
        episodes = (results.lengths[0].cumsum(axis=1)[..., None] <= steps).sum(axis=1).mean(axis=0)
        left.plot(steps, episodes, dashes, label=label)
        finished.append(episodes[-1])
        shortest.append(-tabgym.solve(gym.make(name), 1).start_value)
    left.set(xlabel="Step", ylabel="Episodes finished, mean of 100 runs")
    left.legend()
    env = gym.make("tabgym/WindyGridworld-v0")
    best = tabgym.solve(env, 1)
    tabgym.plots.value_map(env, best.v, best.policy, right).set_title("Optimal with four moves")
    exploring = tabgym.evaluate_policy(env, tabgym.epsilon_greedy(best.q.round(9), 0.1), 1)
    return figure, [
        near("Fewest expected steps in each world", shortest, [15, 7, 10.9646], 5e-5),
        near("Steps when ε-greedy on Q*", -exploring.start_value, 17.05, 0.005),
        near("Episodes with four moves and king's moves", finished[:2], [160, 248], [4, 6.4]),
    ]


if __name__ == "__main__":
    main(draw)
