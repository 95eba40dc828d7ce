"""Sarsa and Q-learning on the cliff: the safe path earns more while exploring."""

import argparse

import gymnasium as gym

import tabgym
from tabgym.agents import QLearning, Sarsa

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=500)
parser.add_argument("--render", action="store_true", help="then watch a greedy episode of each")
args = parser.parse_args()

env = gym.make("tabgym/CliffWalking-v0")
for method in (Sarsa, QLearning):
    agent = method(env.observation_space, env.action_space, alpha=0.5, gamma=1.0, seed=0)
    history = tabgym.train(agent, env, episodes=args.episodes, seed=0)
    print(
        f"{method.__name__}: {history.returns[-100:].mean():.1f} while exploring, "
        f"{tabgym.grade(agent, env).score:.1f} greedily (the best is -13)"
    )
    if args.render:
        with gym.make("tabgym/CliffWalking-v0", render_mode="human") as shown:
            tabgym.evaluate(agent, shown, episodes=1, max_episode_steps=50)
