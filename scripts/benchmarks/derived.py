"""Environments whose models are derived from their code: deriving, and training afterwards."""

import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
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


class LostSales(gym.Env):
    """Stock up to 30, orders up to 10 that take `lead` days, and Poisson demand."""

    def __init__(self, lead: int) -> None:
        self.lead = lead
        self.observation_space = gym.spaces.MultiDiscrete([31] + [11] * (lead - 1))
        self.action_space = gym.spaces.Discrete(11)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        self.stock, self.orders = 0, (0,) * (self.lead - 1)
        return (self.stock, *self.orders), {}

    def step(self, action: int) -> tuple:
        demand = self.np_random.poisson(5)
        left, lost = max(self.stock - demand, 0), max(demand - self.stock, 0)
        arriving, *rest = *self.orders, action
        self.stock, self.orders = min(left + arriving, 30), tuple(rest)
        return (self.stock, *self.orders), -left - 4 * lost, False, False, {}


def seconds_of(job: Callable, *arguments: object) -> float:
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began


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
        seconds = seconds_of(tabgym.MDP.from_env, env)
    except tabgym.errors.NoModelError as error:
        print(f"  {name} is refused: {error}")
        return
    require(np.array_equal(ours(env, 5000), ours(MAKERS[name](), 5000, "python")), name)
    tabgym.grade(tabgym.agents.QLearning(env.observation_space, env.action_space), env)
    few, many = 5_000, 5_000_000
    ratios = [
        seconds_of(plain_loop, MAKERS[name](), few) / few / (seconds_of(ours, env, many) / many)
        for _ in range(3)
    ]
    report(f"{name} (derived in {seconds:.1f} s)", statistics.median(ratios), 300)


def deriving(name: str, make: Callable[[], gym.Env]) -> tabgym.MDP:
    """Report the time for each transition, beside that of one of the environment's own steps."""
    seconds = seconds_of(tabgym.MDP.from_env, env := make())
    model = tabgym.MDP.from_env(env)
    each, own = seconds / len(model.outcomes.pair), seconds_of(own_steps, make(), 50_000) / 50_000
    report(f"{name} ({seconds:.1f} s, {each * 1e6:.1f} µs)", each / own)
    return model


def refuse(env: gym.Env) -> None:
    with suppress(tabgym.errors.NoModelError):
        tabgym.MDP.from_env(env)
        require(False, "a model past the limits is refused")


def main() -> None:
    first, later = (seconds_of(tabgym.MDP.from_env, Field(side)) for side in (2, 3))
    print(f"A small model takes {first:.2f} s at first, and then {later:.3f} s")
    print("Deriving a transition, beside one of the environment's own steps")
    deriving("a slippery field of 10,000 states", lambda: Field(100))
    deriving("a slippery field of 40,000 states", lambda: Field(200))
    shop = deriving("lost sales, with a lead of 3", lambda: LostSales(3))
    require(abs(tabgym.solve(shop, criterion="average").gain + 4.598719) < 1e-6, "lost sales")
    print(f"  with a lead of 4 it is refused in {seconds_of(refuse, LostSales(4)):.1f} s")
    print("Compiled Q-learning after derivation, beside the plain loop")
    for name in MAKERS:
        training(name)


if __name__ == "__main__":
    main()
