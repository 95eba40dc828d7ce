"""Example 6.6: cliff walking.

α = 0.5, 50 runs.
"""

import gymnasium as gym
from common import Drawn, main, near, panels

import tabgym
from tabgym.agents import ExpectedSarsa, QLearning, Sarsa

CLIFF = "tabgym/CliffWalking-v0"


def draw(quick: bool) -> Drawn:
    params, env = {"alpha": 0.5, "gamma": 1}, gym.make(CLIFF)
    results = tabgym.compare(
        CLIFF, [Sarsa, QLearning, ExpectedSarsa], params, seeds=50, episodes=500
    )
    figure, ax = panels(size=(7, 4.2))
    results.plot(ax=ax, smooth=10).set_ylim(-100, 0)
    paths = []
    for method in (QLearning, ExpectedSarsa):
        agent = method(env.observation_space, env.action_space, seed=0, **params)
        tabgym.train(agent, env, 500, seed=0)
        paths.append(-tabgym.grade(agent, env).score)
    exploring = tabgym.evaluate_policy(env, tabgym.epsilon_greedy(tabgym.solve(env, 1).q, 0.1), 1)
    means = results.summary(last=100)["mean"]
    return figure, [
        near("Last 100 episodes: Sarsa, Q-learning, Expected", means, [-26.7, -49.6, -20.7], 3),
        near("Greedy path of Q-learning and Expected Sarsa", paths, [13, 15], 1e-9),
        near("Exact return when ε-greedy on Q*", exploring.start_value, -50.8, 5e-4),
    ]


if __name__ == "__main__":
    main(draw)
