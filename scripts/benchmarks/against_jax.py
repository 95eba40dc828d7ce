"""200 seeds on one core, beside JAX's vmap over a scan. Neither side's compile time counts."""

import time
from collections.abc import Callable
from functools import partial

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from harness import (
    ALPHA,
    ENVS,
    EPSILON,
    GAMMA,
    median_seconds,
    one_core,
    report,
    require_same_table,
)

import tabgym

SEEDS = 200
# Steps for each seed, and JAX's forms. Drawing ahead would need gigabytes for the longer runs.
FORMS = {50_000: (False, True), 400_000: (False,)}


def jax_learner(env: gym.Env, steps: int, draw_ahead: bool, keep_log: bool = False) -> Callable:
    """The usual loop splits its key on every step. Drawing ahead trades memory for time."""
    table, limit = env.unwrapped.P, env.spec.max_episode_steps or steps
    listed = [[table[s][a] for a in sorted(table[s])] for s in sorted(table)]
    width = max(len(row) for by_action in listed for row in by_action)
    rows = jnp.array([[(row * width)[:width] for row in by_action] for by_action in listed])
    sums, rewards, ends = rows[..., 0].cumsum(-1), rows[..., 2], rows[..., 3] > 0
    successors = rows[..., 1].astype(int)
    starts = jnp.array(np.flatnonzero(env.unwrapped.initial_state_distrib))

    def step(carry: tuple, draws: jax.Array | None) -> tuple:
        q, s, t, key = carry
        if draws is None:
            key, fresh = jax.random.split(key)
            draws = jax.random.uniform(fresh, (4,))
        explore, choice, chance, place = draws
        start = starts[(place * len(starts)).astype(int)]
        allowed = ((q[s] == q[s].max()) | (explore < EPSILON)).cumsum()
        a = jnp.argmax(allowed > choice * allowed[-1])
        k = jnp.argmax(sums[s, a] > chance)
        reward, following, ended = rewards[s, a, k], successors[s, a, k], ends[s, a, k]
        q = q.at[s, a].add(ALPHA * (reward + GAMMA * q[following].max() * ~ended - q[s, a]))
        done = ended | (t + 1 >= limit)
        log = (s, a, reward, following, ended) if keep_log else None
        return (q, jnp.where(done, start, following), jnp.where(done, 0, t + 1), key), log

    def run(key: jax.Array) -> tuple:
        draws = jax.random.uniform(key, (steps, 4)) if draw_ahead else None
        first = jnp.zeros(rewards.shape[:2]), starts[0], 0, key
        (q, *_), log = jax.lax.scan(step, first, draws, length=steps)
        return q, log

    return jax.jit(jax.vmap(run))


def race(name: str, steps: int, keys: jax.Array) -> None:
    env, params = gym.make(name), {"alpha": ALPHA, "gamma": GAMMA, "epsilon": EPSILON}
    how = {"seeds": SEEDS, "steps": steps, "jobs": 1, "use_mask": False, "progress": False}
    jobs = {"tabgym": partial(tabgym.compare, name, "q-learning", params, **how)}
    for ahead in FORMS[steps]:
        q, log = jax_learner(env, 50_000, ahead, keep_log=True)(keys[:1])
        require_same_table(np.asarray(q[0]), np.transpose([column[0] for column in log]), env)
        run = jax_learner(env, steps, ahead)
        jobs["drawing ahead" if ahead else "usual"] = lambda run=run: run(keys)[
            0
        ].block_until_ready()
    seconds = median_seconds(jobs, 3, time.process_time)
    rates = {who: SEEDS * steps / s / 1e6 for who, s in seconds.items()}
    mine = rates.pop("tabgym")
    for form, rate in rates.items():
        report(
            f"{name}, {steps:,} steps ({mine:.0f}M/s), JAX {form} ({rate:.1f}M/s)", mine / rate, 5
        )


def main() -> None:
    with one_core():
        for steps in FORMS:
            for name in ENVS:
                race(name, steps, jax.random.split(jax.random.key(0), SEEDS))


if __name__ == "__main__":
    main()
