"""How time and memory grow with the size of the job."""

import os
import signal
import threading
import time
import tracemalloc
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from harness import in_new_process, median_seconds, one_core, report, train
from scipy import sparse

import tabgym
from tabgym.agents import DynaQPlus, PrioritizedSweeping, QLearning, SarsaLambda, TDLambda
from tabgym.planning import bellman_optimality

MILLION_STATES = """
    import sys, time, gymnasium as gym, tabgym
    sys.path.append({folder!r})
    from queues import queue
    rewards = dict(step_reward=-0.01, hole_reward=-1)
    lake = lambda: gym.make("tabgym/FrozenLakeRandom-v0", size=1000, holes=0.05, **rewards)
    began, used = time.perf_counter(), time.process_time()
    tabgym.solve({arguments}, progress=False)
    print(time.perf_counter() - began, time.process_time() - used)
"""
ONE_ENDLESS_EPISODE = """
    import gymnasium as gym, tabgym
    env = gym.make("tabgym/Gridworld5x5-v0", max_episode_steps=-1)
    agent = tabgym.agents.QLearning(env.observation_space, env.action_space)
    tabgym.train(agent, env, steps={}, engine="compiled")
"""


def million_states() -> None:
    """Build and solve each model with the default `tol`, in a process of its own."""
    seconds = {}
    for name, arguments in (("lake", "lake(), 0.99"), ("queue", "queue(), 0.9997")):
        code = MILLION_STATES.format(folder=str(Path(__file__).parent), arguments=arguments)
        printed, peak = in_new_process(code)
        clock, cpu = seconds[name] = np.array(printed.split(), float)
        figures = f"{clock:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB"
        report(f"a million-state {name} ({figures}), beside 2 GB", peak / 2000, 1, True)
    clock, cpu = seconds["queue"] / seconds["lake"]
    report("the queue's time, beside the lake's", clock, 2, True)
    report("the same in CPU time", cpu)


def sweeps() -> None:
    jobs, peaks = {}, []
    for size in (100, 316, 1000):
        mdp = gym.make("tabgym/FrozenLakeRandom-v0", size=size, holes=0.05).unwrapped.mdp
        jobs[len(mdp.outcomes.pair)] = sweep = partial(
            bellman_optimality, mdp, np.ones(size**2), 0.99
        )
        sweep(), tracemalloc.start(), sweep()
        peaks.append(tracemalloc.get_traced_memory()[1] / len(mdp.outcomes.pair))
        tracemalloc.stop()
    costs = [seconds / transitions for transitions, seconds in median_seconds(jobs, 9).items()]
    for k in (1, 2):
        report(f"a sweep's time per transition at {10**k}× the states", costs[k] / costs[0])
        report(f"a sweep's memory per transition at {10**k}× the states", peaks[k] / peaks[0])


def ring(states: int) -> gym.Env:
    """Every state has the same few predecessors, and rewards keep changing its value."""
    following = (np.arange(states).repeat(4) + np.tile([1, 2, 3, 4], states)) % states
    p = sparse.csr_array((np.full(4 * states, 0.5), following, np.arange(0, 4 * states + 1, 2)))
    return tabgym.MDP.from_arrays(p, -np.random.default_rng(0).random((states, 2))).to_env()


def steps_in_large_tables() -> None:
    envs = {factor: ring(1000 * factor) for factor in (1, 10, 100)}
    # With θ = 0 the queue never empties, so every step makes all its updates.
    for cls, options in ((SarsaLambda, {}), (TDLambda, {}), (PrioritizedSweeping, {"theta": 0})):
        jobs = {
            factor: partial(train, cls, env, 1_000_000, **options) for factor, env in envs.items()
        }
        seconds = median_seconds(jobs, 3)
        for factor in (10, 100):
            report(f"a {cls.__name__} step at {factor}× the states", seconds[factor] / seconds[1])


def queue_by_average_reward() -> None:
    timed = """
    import sys, time, gymnasium as gym, tabgym
    sys.path.append({!r})
    from queues import queue
    began = time.process_time()
    tabgym.solve({})
    print(time.process_time() - began)
    """
    lake = "'tabgym/FrozenLakeRandom-v0', size=1000, holes=0.05, step_reward=-0.01, hole_reward=-1"
    (seconds, peak), (lake_seconds, _) = (
        in_new_process(timed.format(str(Path(__file__).parent), problem))
        for problem in ("queue(), criterion='average'", f"gym.make({lake}), 0.99")
    )
    name = f"a million-state queue by average reward ({float(seconds):.1f} s, {peak:.0f} MB)"
    report(f"{name}, beside the lake", float(seconds) / float(lake_seconds), 2, True)
    report(f"{name}, beside 2 GB", peak / 2000, 1, True)


def ctrl_c() -> None:
    for cls in (QLearning, DynaQPlus):
        train(cls, env := gym.make("Taxi-v4"), 1)
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        due = time.perf_counter() + 1
        try:
            train(cls, env, 10**15)
        except KeyboardInterrupt:
            report(
                f"Ctrl-C stops {cls.__name__}, beside one second",
                time.perf_counter() - due,
                1,
                True,
            )


def main() -> None:
    million_states()
    with one_core():
        _, few, many = (in_new_process(ONE_ENDLESS_EPISODE.format(10**k))[1] for k in (0, 5, 8))
        report(f"memory after 1,000 times the steps ({many:.0f} MB)", many / few)
        queue_by_average_reward()
        sweeps(), steps_in_large_tables(), ctrl_c()


if __name__ == "__main__":
    main()
