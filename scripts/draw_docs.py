"""Redraw the pictures in docs/images."""

from pathlib import Path

import gymnasium as gym
from PIL import Image

import tabgym
from tabgym.agents import DynaQ, QLearning, Sarsa
from tabgym.drawing import style
from tabgym.drawing.window import pixels
from tabgym.viewer.agent_lane import AgentLane
from tabgym.viewer.screen import Screen
from tabgym.viewer.session import Session

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"

for spec in list(gym.registry.values()):
    if spec.namespace == "tabgym" and not spec.name.endswith(("King", "Stochastic")):
        options = {"map": ROOT / "envs" / "maze.txt"} if spec.name == "Grid" else {}
        env = gym.make(spec, render_mode="rgb_array", **options)
        env.reset(seed=0)
        picture = Image.fromarray(env.render())
        picture.thumbnail((300, 180), Image.Resampling.LANCZOS)
        picture.save(IMAGES / f"{spec.name}.png", optimize=True)

env = gym.make("tabgym/CliffWalking-v0")
spaces = env.observation_space, env.action_space
pair = [method(*spaces, alpha=0.5, gamma=1, seed=0) for method in (Sarsa, QLearning)]
tabgym.watch(pair, env, episodes=300, seed=0, record=IMAGES / "cliff.gif", size=(800, 580))

env = gym.make("tabgym/DynaMaze-v0")
agent = DynaQ(env.observation_space, env.action_space, alpha=0.5, gamma=0.95, seed=0)
session = Session([lane := AgentLane(agent, env, seed=0)], overlay="q", paused=True)
while agent.episodes < 6 or lane.tally.episode_steps < 8:
    session.advance(1)
    lane.refresh(wait=True)
Screen(session, env.spec.id).draw(page := style.page((1280, 720)))
Image.fromarray(pixels(page)).save(IMAGES / "window.png", optimize=True)
lane.close()
