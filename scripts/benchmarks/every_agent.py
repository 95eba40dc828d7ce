"""Each agent's step rate on Taxi-v4 at its default settings, and its first-call compile time."""

import tempfile
import time
from functools import partial

import gymnasium as gym
from harness import in_new_process, median_seconds, one_core, plain_loop, train

from tabgym.agents import AGENTS

PLAIN_STEPS, SECONDS = 5000, 0.3
FIRST_CALL = """
    import time, gymnasium as gym, tabgym
    from tabgym.agents import AGENTS
    from tabgym.agents.registry import agent_builder
    env = gym.make("Taxi-v4")
    agent = agent_builder(AGENTS["{}"], {{}})(env, 0)
    began = time.process_time()
    tabgym.train(agent, env, steps=1, engine="compiled")
    print(time.process_time() - began)
"""


def fitting_steps(cls: type, env: gym.Env) -> int:
    """A number of steps that takes at least `SECONDS`."""
    train(cls, env, 1)
    steps, taken = 16, 0.0
    while taken < SECONDS:  # Each size is warmed up, so that a slow first run cannot end this.
        steps *= 4 if taken < SECONDS / 4 else 2
        taken = median_seconds({"": partial(train, cls, env, steps)}, 1, time.process_time)[""]
    return steps


def main() -> None:
    env = gym.make("Taxi-v4")
    print("| agent | million steps/s | × plain Q-learning | first call, s |\n|---|---|---|---|")
    with one_core():
        for name, cls in AGENTS.items():
            steps = fitting_steps(cls, env)
            jobs = {
                "ours": partial(train, cls, env, steps),
                "plain": partial(plain_loop, env, PLAIN_STEPS),
            }
            mine, plain = median_seconds(jobs, 3, time.process_time).values()
            with tempfile.TemporaryDirectory() as cache:
                cold = float(in_new_process(FIRST_CALL.format(name), TABGYM_CACHE_DIR=cache)[0])
            rate = steps / mine
            ratio = rate * plain / PLAIN_STEPS
            print(f"| {name} | {rate / 1e6:.3g} | {ratio:.3g} | {cold:.1f} |", flush=True)


if __name__ == "__main__":
    main()
