"""`compare` beside the plain loop, on one worker and two; and its memory at Figure 6.3's size."""

import sys
from functools import partial

import gymnasium as gym
import numpy as np
from harness import in_new_process, median_seconds, plain_loop, report, require

import tabgym

CLIFF, PLAIN_STEPS = "tabgym/CliffWalking-v0", 30_000
FIGURE = """
    import tabgym
    params = {"alpha": [k / 10 for k in range(1, 11)], "gamma": 1}
    agents = ["sarsa", "q-learning", "expected-sarsa"]
    for episodes, seeds in ((100, 50_000), (100_000, 10)):
        tabgym.compare("tabgym/CliffWalking-v0", agents, params, seeds=seeds, episodes=episodes,
                       keep_runs=False, jobs=1)
"""


def main() -> None:
    params = {"alpha": 0.5, "gamma": 1}
    run = partial(
        tabgym.compare,
        CLIFF,
        ["sarsa", "q-learning"],
        params,
        seeds=1000,
        episodes=500,
        progress=False,
    )
    results = run(jobs=1)
    require(np.array_equal(results.returns, run(jobs=2).returns), "one worker and two")
    jobs = {"plain": partial(plain_loop, gym.make("CliffWalking-v1"), PLAIN_STEPS)}
    plain, one, two = median_seconds(
        jobs | {f"{n}": partial(run, jobs=n) for n in (1, 2)}, 9
    ).values()
    steps = results.lengths.sum()
    for workers, seconds in (("one worker", one), ("two workers", two)):
        ratio = steps / seconds * plain / PLAIN_STEPS
        report(f"2,000 runs on {workers} ({seconds:.2f} s), beside the plain loop", ratio, 300)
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
