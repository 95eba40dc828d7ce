"""Sarsa and Q-learning on the cliff: the safe path earns more while exploring."""

import argparse

import gymnasium as gym

import tabgym
from tabgym.agents import QLearning, Sarsa

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=500)
parser.add_argument("--render", action="store_true", help="then watch it, with its values")
args = parser.parse_args()

env = gym.make("tabgym/CliffWalking-v0")
spaces = env.observation_space, env.action_space
agents = [method(*spaces, alpha=0.5, gamma=1.0, seed=0) for method in (Sarsa, QLearning)]
for agent in agents:
    history = tabgym.train(agent, env, episodes=args.episodes, seed=0)
    print(
        f"{type(agent).__name__}: {history.returns[-100:].mean():.1f} while exploring, "
        f"{tabgym.grade(agent, env).score:.1f} greedily (the best is -13)"
    )

if args.render:
    tabgym.watch(agents, env, learn=False, speed=5, seed=0)  # Until the window is closed.
