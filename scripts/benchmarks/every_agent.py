"""Each agent's step rate on Taxi-v4 at its default settings, and its first-call compile time."""

import tempfile
from functools import partial

import gymnasium as gym
from harness import in_new_process, median_seconds, one_core, plain_loop, train

from tabgym.agents import AGENTS

FIRST_CALL = """
    import time, gymnasium as gym, tabgym
    env = gym.make("Taxi-v4")
    agent = tabgym.agents.AGENTS["{}"](env.observation_space, env.action_space)
    began = time.perf_counter()
    tabgym.train(agent, env, steps=1, engine="compiled")
    print(time.perf_counter() - began)
"""


def main() -> None:
    env = gym.make("Taxi-v4")
    print("| agent | million steps/s | × plain Q-learning | first call, s | from the cache, s |")
    with one_core(), tempfile.TemporaryDirectory() as cache:
        for name, cls in AGENTS.items():
            steps = 300_000 if "dyna" in name else 2_000_000
            jobs = {
                "ours": partial(train, cls, env, steps),
                "plain": partial(plain_loop, env, 5000),
            }
            mine, plain = median_seconds(jobs, 3).values()
            cold, warm = (
                float(in_new_process(FIRST_CALL.format(name), NUMBA_CACHE_DIR=cache)[0])
                for _ in range(2)
            )
            rate = steps / mine
            ratio = rate * plain / 5000
            print(f"| {name} | {rate / 1e6:.1f} | {ratio:.0f} | {cold:.1f} | {warm:.1f} |")


if __name__ == "__main__":
    main()
