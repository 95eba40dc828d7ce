"""How long a frame takes at top speed, in each kind of world. It uses the display if there is one.

Each window runs at 1280×720 for 400 frames from the moment that it opens, so compiling is counted.
"""

import math
import os
import time

import gymnasium as gym
import numpy as np
from harness import report

from tabgym.agents import DynaQ, QLearning, Sarsa, SarsaLambda
from tabgym.drawing import pygame
from tabgym.drawing.window import has_display
from tabgym.planning import ValueIteration
from tabgym.viewer.app import FRAMES_PER_SECOND, App
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.lanes.solver_lane import SolverLane
from tabgym.viewer.session import Session

MAZE = "a 50×50 maze"
VIEWS = [
    ("FrozenLake8x8-v1", [QLearning], "values"),
    ("CliffWalking-v1", [QLearning], "q"),
    ("tabgym/CliffWalking-v0", [Sarsa, QLearning], "values"),
    ("Taxi-v4", [QLearning], "q"),
    ("Blackjack-v1", [QLearning], "values"),
    ("tabgym/JacksCarRental-v0", [QLearning], "values"),
    ("tabgym/JacksCarRental-v0", [ValueIteration], "values"),
    ("tabgym/Gambler-v0", [QLearning], "values"),
    ("tabgym/RiverSwim-v0", [QLearning], "q"),
    (MAZE, [SarsaLambda], "values"),
    (MAZE, [DynaQ], "q"),
]


def make(name: str) -> gym.Env:
    if name != MAZE:
        return gym.make(name)
    rows = gym.make("tabgym/FrozenLakeRandom-v0", size=50).unwrapped.grid.rows
    return gym.make("tabgym/Grid-v0", rows=[row.replace("H", "#") for row in rows], step_reward=-1)


def lane_of(cls: type, env: gym.Env) -> AgentLane | SolverLane:
    if cls is ValueIteration:
        return SolverLane(cls(env, 0.999, theta=1e-9), env)
    return AgentLane(cls(env.observation_space, env.action_space, seed=0), env, seed=0)


def frame_seconds(app: App, count: int = 400) -> list[float]:
    clock, seconds = pygame.Clock(), []
    for _ in range(count):
        passed = clock.tick(FRAMES_PER_SECOND) / 1000
        began = time.perf_counter()
        app.frame(passed)
        seconds.append(time.perf_counter() - began)
    return seconds


def main() -> None:
    if not has_display():
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    for name, classes, overlay in VIEWS:
        lanes = [lane_of(cls, make(name)) for cls in classes]
        app = App(Session(lanes, math.inf, overlay), name)
        median, slow = np.percentile(frame_seconds(app), [50, 95]) * 1000
        view = f"{name}, {' and '.join(cls.__name__ for cls in classes)}, {overlay}"
        report(f"{view}: {median:.1f} ms, 95% {slow:.1f}; of 1/60 s", slow * 0.06, 1, True)
        app.window.close()
        for lane in lanes:
            lane.close()


if __name__ == "__main__":
    main()
