"""Frames a second on a 50×50 maze, with overlays. It uses the display if there is one."""

import math
import os
import time

import gymnasium as gym
import numpy as np
from harness import report

from tabgym.agents import DynaQ, SarsaLambda
from tabgym.drawing.window import has_display
from tabgym.viewer.agent_lane import AgentLane
from tabgym.viewer.app import App
from tabgym.viewer.session import Session


def main() -> None:
    if not has_display():
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    rows = gym.make("tabgym/FrozenLakeRandom-v0", size=50).unwrapped.grid.rows
    for cls in (SarsaLambda, DynaQ):
        env = gym.make(
            "tabgym/Grid-v0", rows=[row.replace("H", "#") for row in rows], step_reward=-1
        )
        lane = AgentLane(cls(env.observation_space, env.action_space, seed=0), env, seed=0)
        app = App(session := Session([lane], math.inf), "benchmark")
        while not lane.runner.ran_compiled:
            app.frame(1 / 60)
        for session.speed in (300, math.inf):
            for session.overlays.shading in ("values", "q"):
                ticks = [app.frame(1 / 60) or time.perf_counter() for _ in range(400)]
                median, slow = np.percentile(np.diff(ticks), [50, 95])
                view = f"{cls.__name__}, {session.overlays.shading}, speed {session.speed}"
                report(
                    f"{view}: {median * 1e3:.1f} ms; 95% of frames, beside 1/60 s",
                    slow * 60,
                    1,
                    True,
                )
        app.window.close(), lane.close()


if __name__ == "__main__":
    main()
