"""The user's own act/update loop at default settings, beside code by hand and the bare environment.

With `--every-agent` it also times each agent on a small and a large world.
"""

import random
import sys
import time
from functools import partial

import gymnasium as gym
import numpy as np
from harness import ALPHA, EPSILON, GAMMA, median_seconds, one_core, report, require

from tabgym.agents import AGENTS, DynaQ, LinearSarsa, QLearning, Sarsa
from tabgym.agents.registry import agent_builder

ONE_UPDATE = """q-learning sarsa expected-sarsa double-q-learning n-step-sarsa tree-backup
    n-step-q-sigma sarsa-lambda watkins-q-lambda differential-sarsa differential-q-learning
    actor-critic optimistic-q-learning td0 td0-q-prediction n-step-td td-lambda linear-td
    linear-sarsa linear-q-learning""".split()  # noqa: SIM905


def loop(agent, env, steps, taken=None):
    obs, _ = env.reset(seed=0)
    for _ in range(steps):
        action = agent.act(obs)
        next_obs, reward, terminated, truncated, _ = env.step(action)
        agent.update(obs, action, reward, next_obs, terminated, truncated)
        obs = env.reset()[0] if terminated or truncated else next_obs
        if taken is not None:
            taken.append(action)


def replay(env, actions):
    """The environment alone, on the very steps that an agent took."""
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def by_hand(env, steps, has_fair_ties, is_sarsa=False, planning_steps=0):
    """With NumPy. A bare `argmax` is quicker than breaking ties at random, as tabgym does."""
    rng, draws = np.random.default_rng(0), random.Random(0)
    q, model, pairs = np.zeros((env.observation_space.n, env.action_space.n)), {}, []

    def choose(state):
        if rng.random() < EPSILON:
            return int(rng.integers(q.shape[1]))
        if not has_fair_ties:
            return int(np.argmax(q[state]))
        best = np.flatnonzero(q[state] == q[state].max())
        return int(best[0] if len(best) == 1 else rng.choice(best))

    state, _ = env.reset(seed=0)
    action = choose(state)
    for _ in range(steps):
        after, reward, terminated, truncated, _ = env.step(action)
        following = choose(after)
        value = q[after, following] if is_sarsa else np.max(q[after])
        q[state, action] += ALPHA * (reward + GAMMA * value * (not terminated) - q[state, action])
        if planning_steps and (state, action) not in model:
            pairs.append((state, action))
        if planning_steps:
            model[state, action] = reward, after, terminated
        for _ in range(planning_steps):
            paid, reached, ended = model[pair := draws.choice(pairs)]
            q[pair] += ALPHA * (paid + GAMMA * q[reached].max() * (not ended) - q[pair])
        state, action = after, following
        if terminated or truncated:
            action = choose(state := env.reset()[0])


def warmed(cls, env, **options):
    """A job for a new agent of a class that has run for long enough to be compiled."""
    build, began = partial(agent_builder(cls, options), env, 0), time.perf_counter()
    agent = build()
    while not (agent._direct_act.attempt and agent._direct_update.attempt):
        loop(agent, env, 100)
        require(time.perf_counter() < began + 60, f"{cls.__name__} was never compiled")
    loop(agent, env, 5000)
    return lambda steps, taken=None: loop(build(), env, steps, taken), time.perf_counter() - began


def beside_hand(cls, name, steps, target, how, **options):
    env = gym.make(name)
    hand = {fair: partial(by_hand, env, steps, fair, **how) for fair in (True, False)}
    took = median_seconds({"ours": partial(warmed(cls, env, **options)[0], steps), **hand})
    what = f"{cls.__name__} on {name}: {took['ours'] / steps * 1e6:.2f} µs, beside by hand"
    report(what, took[True] / took["ours"], target)
    report("  and beside the same with a bare argmax", took[False] / took["ours"])


def beside_environment(cls, env, steps, target=None):
    (job, seconds), taken = warmed(cls, env), []
    job(steps, taken)
    took = median_seconds({"ours": partial(job, steps), "env": partial(replay, env, taken)}, 3)
    what = f"{cls.__name__}: {took['ours'] / steps * 1e6:.2f} µs, compiled after {seconds:.1f} s"
    report(what, took["ours"] / took["env"], target, most=True)


def beside_sync(count=256, steps=500):
    actions = np.random.default_rng(0).integers(4, size=(steps, count))

    def job(env):
        env.reset(seed=0)
        return lambda: [env.step(row) and None for row in actions]

    modes = {"native": None, "sync": "sync"}
    took = median_seconds(
        {k: job(gym.make_vec("tabgym/CliffWalking-v0", count, x)) for k, x in modes.items()}
    )
    what = f"{count} cliffs: {took['native'] / steps * 1e6:.1f} µs a step, beside SyncVectorEnv"
    report(what, took["sync"] / took["native"], 30)


def main():
    print("Speed")
    beside_hand(QLearning, "tabgym/CliffWalking-v0", 100_000, 2, {})
    beside_hand(Sarsa, "tabgym/CliffWalking-v0", 100_000, 2, {"is_sarsa": True})
    planning = {"planning_steps": 50}
    beside_hand(DynaQ, "tabgym/DynaMaze-v0", 10_000, 20, planning, **planning)
    beside_sync()
    print("Time beside the environment alone, on MountainCar-v0")
    beside_environment(LinearSarsa, gym.make("MountainCar-v0"), 40_000, 2)
    print("The same on FrozenLake8x8-v1")
    every = "--every-agent" in sys.argv
    for name in AGENTS if every else ONE_UPDATE:
        steps, target = (40_000, 1.5) if name in ONE_UPDATE else (10_000, None)
        beside_environment(AGENTS[name], gym.make("FrozenLake8x8-v1"), steps, target)
    if every:
        print("The same on a lake of 100 × 100")
        for cls in AGENTS.values():
            beside_environment(cls, gym.make("tabgym/FrozenLakeRandom-v0", size=100), 5000)


if __name__ == "__main__":
    with one_core():
        main()
