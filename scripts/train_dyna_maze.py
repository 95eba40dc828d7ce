"""Dyna-Q in a maze: planning makes the most of a few episodes."""

import argparse

import gymnasium as gym

import tabgym
from tabgym.agents import DynaQ

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=10)
parser.add_argument("--render", action="store_true", help="then watch it, with its values")
args = parser.parse_args()

env = gym.make("tabgym/DynaMaze-v0")
for n in (0, 5, 50):
    agent = DynaQ(env.observation_space, env.action_space, gamma=0.95, planning_steps=n, seed=0)
    history = tabgym.train(agent, env, episodes=args.episodes, seed=0)
    print(f"{n:2} planning steps: episodes of {history.lengths.tolist()} steps (the best is 14)")

if args.render:
    tabgym.watch(agent, env, learn=False, speed=5, seed=0)  # Until the window is closed.
