"""PSRL and UCRL2 beside those of statisticalrl-learners on RiverSwim: regret and CPU time.

That package pins an old NumPy, so install it and statisticalrl-environments with `--no-deps`.
"""

import contextlib
import io
import time
from collections.abc import Callable
from functools import partial

import gymnasium as gym
import numpy as np
from harness import report
from statisticalrl_learners.MDPs_discrete import PSRL, UCRL2

import tabgym

STEPS, SEEDS = 50_000, 30
Run = Callable[[gym.Env, int], float]


def theirs(cls: type, env: gym.Env, seed: int) -> float:
    np.random.seed(seed)  # noqa: NPY002
    core, total = env.unwrapped, 0.0
    agent, (state, _) = cls(6, 2, delta=0.05), core.reset(seed=seed)
    with contextlib.redirect_stdout(io.StringIO()):
        agent.reset(state)
        for _ in range(STEPS):
            action = agent.play(state)
            next_state, reward, *_ = core.step(action)
            agent.update(state, action, reward, next_state)
            state, total = next_state, total + reward
    return total


def ours(cls: type, env: gym.Env, seed: int, **options: float) -> float:
    agent = cls(env.observation_space, env.action_space, seed=seed, **options)
    history = tabgym.train(agent, env, 1, seed=seed, engine="compiled", progress=False)
    return history.returns[0]


def main() -> None:
    env = gym.make("tabgym/RiverSwim-v0", max_episode_steps=STEPS)
    best = STEPS * tabgym.solve(env, criterion="average").gain
    runs: dict[str, Run] = {
        "their PSRL": partial(theirs, PSRL.PSRL),
        "PSRL": partial(ours, tabgym.agents.PSRL),
        "their UCRL2": partial(theirs, UCRL2.UCRL2),
        "UCRL2": partial(ours, tabgym.agents.UCRL2),
        "UCRL2 with bonus=1": partial(ours, tabgym.agents.UCRL2, bonus=1),
    }
    regrets, seconds = ({name: [] for name in runs} for _ in range(2))
    for seed in range(SEEDS):
        for name, run in runs.items():
            began = time.process_time()
            regrets[name].append(best - run(env, seed))
            seconds[name].append(time.process_time() - began)
    for name in runs:
        error = np.std(regrets[name], ddof=1) / SEEDS**0.5
        rate = STEPS / np.median(seconds[name])
        print(f"  {name}: regret {np.mean(regrets[name]):,.0f} ± {error:.0f}, {rate:,.0f} steps/s")
        if not name.startswith("their"):
            peer = seconds[f"their {name.split()[0]}"]
            report(f"{name}: speed", np.median(peer) / np.median(seconds[name]), 50)


if __name__ == "__main__":
    main()
