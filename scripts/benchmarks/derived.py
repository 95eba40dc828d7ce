"""Environments whose models are derived from their code: training, deriving, and growth."""

import statistics
import sys
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
from harness import ALPHA, EPSILON, GAMMA, ours, report, require

import tabgym

sys.path.append(str(Path(__file__).parents[2] / "tests" / "derivation"))
from outside_envs import MAKERS


class Field(gym.Env):
    """A square grid in which one move in five goes in a random direction."""

    MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))

    def __init__(self, side: int) -> None:
        self.side = side
        self.observation_space = gym.spaces.Discrete(side**2)
        self.action_space = gym.spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        self.cell = np.zeros(2, int)
        return 0, {}

    def step(self, action: int) -> tuple:
        if self.np_random.random() < 0.2:
            action = self.np_random.integers(4)
        self.cell = np.clip(self.cell + self.MOVES[action], 0, self.side - 1)
        index = int(self.cell[0] * self.side + self.cell[1])
        return index, -1.0, index == self.side**2 - 1, False, {}


def cpu_seconds(job: Callable, *arguments: object) -> float:
    began = time.process_time()
    job(*arguments)
    return time.process_time() - began


def hashable(observation: object) -> object:
    if isinstance(observation, dict):
        return tuple(x.tobytes() if isinstance(x, np.ndarray) else x for x in observation.values())
    return observation


def plain_loop(env: gym.Env, steps: int) -> None:
    """The harness's plain loop, with its table in a dict so that any observation fits."""
    rng, actions = np.random.default_rng(1), env.action_space.n
    q = defaultdict(lambda: np.zeros(actions))
    row = q[hashable(env.reset(seed=0)[0])]
    for _ in range(steps):
        if rng.random() < EPSILON:
            action = int(rng.integers(actions))
        else:
            best = np.flatnonzero(row == row.max())
            action = int(best[0] if len(best) == 1 else rng.choice(best))
        observation, reward, terminated, truncated, _ = env.step(action)
        following = q[hashable(observation)]
        target = reward if terminated else reward + GAMMA * following.max()
        row[action] += ALPHA * (target - row[action])
        row = q[hashable(env.reset()[0])] if terminated or truncated else following


def own_steps(env: gym.Env, steps: int) -> None:
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(4, size=steps).tolist():
        if env.step(action)[2]:
            env.reset()


def training(name: str) -> None:
    env = MAKERS[name]()
    try:
        seconds = cpu_seconds(tabgym.MDP.from_env, env)
    except tabgym.errors.NoModelError as error:
        print(f"  {name} is refused: {error}")
        return
    require(np.array_equal(ours(env, 5000), ours(MAKERS[name](), 5000, "python")), name)
    tabgym.grade(tabgym.agents.QLearning(env.observation_space, env.action_space), env)
    few, many = 5_000, 5_000_000
    ratios = [
        cpu_seconds(plain_loop, MAKERS[name](), few) / few / (cpu_seconds(ours, env, many) / many)
        for _ in range(3)
    ]
    report(f"{name} (derived in {seconds:.1f} s)", statistics.median(ratios), 300)


def growth(side: int) -> tuple[float, float]:
    """The seconds and the peak bytes that deriving takes for each transition."""
    seconds = cpu_seconds(tabgym.MDP.from_env, Field(side))
    tracemalloc.start()
    transitions = len(tabgym.MDP.from_env(gym.Wrapper(Field(side))).outcomes.pair)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds, peak = seconds / transitions, peak / transitions
    print(f"  {side**2:,} states: {seconds * 1e6:.0f} µs and {peak:.0f} bytes a transition")
    return seconds, peak


def main() -> None:
    tabgym.MDP.from_env(Field(2))
    print("Compiled Q-learning after derivation, beside the plain loop")
    for name in MAKERS:
        training(name)
    print("Deriving")
    ratio = cpu_seconds(tabgym.MDP.from_env, Field(100)) / cpu_seconds(
        own_steps, Field(100), 500_000
    )
    report("10,000 states, beside 500,000 of the environment's steps", ratio, 1, most=True)
    small, _, large = (growth(side) for side in (25, 50, 101))
    report("time a transition, largest beside smallest", large[0] / small[0], 1.5, most=True)
    report("memory a transition, largest beside smallest", large[1] / small[1], 1.5, most=True)


if __name__ == "__main__":
    main()
