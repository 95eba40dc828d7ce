"""Redraw the pictures in docs/images."""

from pathlib import Path

import gymnasium as gym
from PIL import Image

import tabgym
from tabgym.agents import DynaQ, QLearning, Sarsa
from tabgym.drawing import style
from tabgym.drawing.window import pixels
from tabgym.envs.factory import env_factory
from tabgym.planning import ValueIteration
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.lanes.solver_lane import SolverLane
from tabgym.viewer.session import Session
from tabgym.viewer.views.screen import Screen

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"


def picture_of(session: Session, title: str, size: tuple[int, int]) -> Image.Image:
    Screen(session, title).draw(page := style.page(size))
    return Image.fromarray(pixels(page))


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
tabgym.watch(pair, env, episodes=300, seed=0, record=IMAGES / "cliff.gif", size=(1040, 560))

env = gym.make("tabgym/DynaMaze-v0")
agent = DynaQ(env.observation_space, env.action_space, alpha=0.5, gamma=0.95, seed=0)
session = Session([lane := AgentLane(agent, env, seed=0)], overlay="q", paused=True)
while agent.episodes < 6 or lane.tally.episode_steps < 8:
    session.advance(1)
    lane.refresh(wait=True)
lane.close()
picture_of(session, env.spec.id, (1280, 720)).save(IMAGES / "window.png", optimize=True)

sheet = Image.new("RGB", (1290, 970), style.RULE)
repair = f"{ROOT}/envs/machine_repair.py:machine_repair"
for index, name in enumerate(["Taxi-v4", "tabgym/JacksCarRental-v0", "tabgym/Gambler-v0", repair]):
    env = env_factory(name)()
    solver = ValueIteration(env, 1 if "Gambler" in name else 0.9)
    session = Session([SolverLane(solver, env)], paused=True)
    session.advance(1000)
    picture = picture_of(session, name.rpartition(":")[2], (640, 480))
    sheet.paste(picture, (index % 2 * 650, index // 2 * 490))
sheet.save(IMAGES / "layouts.png", optimize=True)
