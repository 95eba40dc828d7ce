"""Q-learning on slippery ice, graded against the exact optimum."""

import argparse

import gymnasium as gym

import tabgym
from tabgym.agents import QLearning

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--render", action="store_true", help="then watch it, with its values")
args = parser.parse_args()

env = gym.make("tabgym/FrozenLake-v0")
agent = QLearning(env.observation_space, env.action_space, seed=0)
history = tabgym.train(agent, env, steps=args.steps, seed=0)
grade = tabgym.grade(agent, env)
print(f"{len(history.returns):,} episodes on the {history.engine} engine")
print(f"Reaches the goal in time with probability {grade.score:.4f} (best {grade.best_score:.4f})")

if args.render:
    tabgym.watch(agent, env, learn=False, speed=5, seed=0)  # Until the window is closed.
