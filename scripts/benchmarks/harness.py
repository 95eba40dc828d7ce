"""What the benchmarks share: fair timing, the plain loop, and printing."""

import os
import statistics
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import gymnasium as gym
import numpy as np

import tabgym
from tabgym.agents import QLearning
from tabgym.agents.registry import agent_builder

ENVS = ("CliffWalking-v1", "FrozenLake8x8-v1", "Taxi-v4")
ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1


def median_seconds(
    jobs: dict[str, Callable[[], object]],
    repeats: int = 5,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Time the jobs in turns, after one warm-up each, so that drift affects all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            began = clock()
            job()
            times[name].append(clock() - began)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this thread, and the threads and processes that it starts. Linux only."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def report(what: str, ratio: float, target: float | None = None, most: bool = False) -> None:
    """Print a ratio beside the least, or the `most`, that it should be."""
    verdict = ""
    if target is not None:
        met = ratio <= target if most else ratio >= target
        verdict = f"  target {'≤' if most else '≥'} {target:g}: {'met' if met else 'MISSED'}"
    print(f"  {what:<66}{ratio:9,.{0 if ratio >= 100 else 2}f}×{verdict}", flush=True)


def require(agreement: bool, what: str) -> None:
    if not agreement:
        raise SystemExit(f"the contenders disagree, so their times mean nothing: {what}")


def plain_loop(env: gym.Env, steps: int, seed: int = 0) -> np.ndarray:
    """Q-learning as it is usually written, with ties broken at random."""
    rng, q = (
        np.random.default_rng(seed + 1),
        np.zeros((env.observation_space.n, env.action_space.n)),
    )
    state, _ = env.reset(seed=seed)
    for _ in range(steps):
        if rng.random() < EPSILON:
            action = int(rng.integers(q.shape[1]))
        else:
            best = np.flatnonzero(q[state] == q[state].max())
            action = int(best[0] if len(best) == 1 else rng.choice(best))
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward if terminated else reward + GAMMA * q[next_state].max()
        q[state, action] += ALPHA * (target - q[state, action])
        state = env.reset()[0] if terminated or truncated else next_state
    return q


def q_learner(env: gym.Env, seed: int = 0) -> QLearning:
    spaces = env.observation_space, env.action_space
    return QLearning(*spaces, alpha=ALPHA, gamma=GAMMA, epsilon=EPSILON, seed=seed)


def ours(env: gym.Env, steps: int, engine: str = "compiled", seed: int = 0) -> np.ndarray:
    agent = q_learner(env, seed)
    tabgym.train(agent, env, steps=steps, seed=seed, engine=engine, use_mask=False, progress=False)
    return agent.q


def train(cls: type, env: gym.Env, steps: int, engine: str = "compiled", **options: float) -> None:
    agent = agent_builder(cls, options)(env, 0)
    tabgym.train(agent, env, steps=steps, seed=0, engine=engine, progress=False)


def require_same_rule(learner: Callable[[gym.Env, int], np.ndarray], name: str) -> None:
    """Contenders explore differently, so give tabgym the other's own steps and compare tables."""
    env = Logged(gym.make(name))
    require_same_table(learner(env, 30_000), env.log, env)


def require_same_table(q: np.ndarray, log: object, env: gym.Env) -> None:
    agent = q_learner(env)
    for state, action, reward, next_state, *ending in log:
        terminated, truncated = map(bool, (*ending, False)[:2])
        agent.update(int(state), int(action), reward, int(next_state), terminated, truncated)
    require(q.any() and np.allclose(q, agent.q, atol=1e-3), f"the tables on {env.spec.id}")


class Logged(gym.Wrapper):
    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.log: list[tuple] = []

    def step(self, action: int) -> tuple:
        state, (next_state, reward, *rest) = self.unwrapped.s, self.env.step(action)
        self.log.append((state, action, reward, next_state, *rest[:2]))
        return next_state, reward, *rest


def in_new_process(code: str, **environment: str) -> tuple[str, float]:
    """What some Python printed, and its peak memory in MB."""
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", f"{textwrap.dedent(code)}\n{peak}"]
    printed = subprocess.check_output(command, text=True, env=os.environ | environment)
    *lines, kilobytes = printed.splitlines()
    return "\n".join(lines), int(kilobytes) / 1000
