"""`compare` beside one long run and the plain loop; and its memory at Figure 6.3's size."""

import sys
import time
from functools import partial

import gymnasium as gym
import numpy as np
from harness import in_new_process, median_seconds, plain_loop, report, require, train

import tabgym
from tabgym.agents import QLearning

CLIFF, PLAIN_STEPS = "tabgym/CliffWalking-v0", 30_000
FIGURE = """
    import tabgym
    params = {"alpha": [k / 10 for k in range(1, 11)], "gamma": 1}
    agents = ["sarsa", "q-learning", "expected-sarsa"]
    for episodes, seeds in ((100, 50_000), (100_000, 10)):
        tabgym.compare("tabgym/CliffWalking-v0", agents, params, seeds=seeds, episodes=episodes,
                       keep_runs=False, jobs=1)
"""


def short_beside_long() -> None:
    run = partial(tabgym.compare, CLIFF, "q-learning", jobs=1, progress=False)
    for name, params in (("a constant step size", {"alpha": 0.5}), ("default settings", {})):
        jobs = {
            "short": partial(run, params, seeds=2000, steps=10_000),
            "long": partial(long_run, params, 2000 * 10_000),
        }
        short, long = median_seconds(jobs, 7, time.process_time).values()
        what = f"2,000 short runs ({short:.2f} s) beside one long, {name}"
        report(what, long / short, 0.75)


def long_run(params: dict[str, float], steps: int) -> None:
    train(QLearning, gym.make(CLIFF), steps, **params)


def run(jobs: int) -> tabgym.Results:
    agents, params = ["sarsa", "q-learning"], {"alpha": 0.5, "gamma": 1}
    return tabgym.compare(
        CLIFF, agents, params, seeds=1000, episodes=500, jobs=jobs, progress=False
    )


def beside_plain_loop() -> None:
    jobs = {"plain": partial(plain_loop, gym.make("CliffWalking-v1"), PLAIN_STEPS)}
    plain, one = median_seconds(jobs | {"one": partial(run, 1)}, 9, time.process_time).values()
    ratio = run(1).lengths.sum() / one * plain / PLAIN_STEPS
    report(f"1,000 seeds each on one worker ({one:.2f} s), beside the plain loop", ratio, 600)


def main() -> None:
    short_beside_long()
    beside_plain_loop()
    require(np.array_equal(run(1).returns, run(2).returns), "one worker and two")
    # Other processes' time shows only on the wall clock.
    one, two = median_seconds({f"{n}": partial(run, jobs=n) for n in (1, 2)}, 9).values()
    report("two workers beside one", one / two, 1.7)
    if "--skip-figure" not in sys.argv:
        peak = in_new_process(FIGURE)[1]
        report(
            f"Figure 6.3 at full size in one process ({peak:.0f} MB), beside 2 GB",
            peak / 2000,
            1,
            True,
        )


if __name__ == "__main__":
    main()
