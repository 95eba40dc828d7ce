"""Figure 4.1: iterative policy evaluation.

Two-array sweeps of the random policy. Arrows are greedy for the values shown.
"""

import gymnasium as gym
from common import Drawn, main, near, panels

import tabgym
from tabgym.planning import PolicyEvaluation, q_from_v


def draw(quick: bool) -> Drawn:
    env = gym.make("tabgym/Gridworld4x4-v0")
    mdp = tabgym.MDP.from_env(env)
    sweeps = list(PolicyEvaluation(mdp, gamma=1))
    shown = {f"Sweep {k}": sweeps[k - 1] for k in (2, 3, 10)} | {"Limit": sweeps[-1]}
    figure, axes = panels(2, 2, size=(4.6, 3.6))
    for ax, (title, v) in zip(axes.flat, shown.items(), strict=True):
        greedy = tabgym.epsilon_greedy(q_from_v(mdp, v, 1).round(6))
        tabgym.plots.value_map(env, v, greedy, ax).set_title(title)
    return figure, [
        near("Sweep 3, second row", sweeps[2][4:8], [-2.4, -2.9, -3.0, -2.9], 0.051),
        near("Sweep 10, second row", sweeps[9][4:8], [-6.1, -7.7, -8.4, -8.4], 0.051),
        near("Limit, second row", sweeps[-1][4:8], [-14, -18, -20, -20], 1e-6),
    ]


if __name__ == "__main__":
    main(draw)
