"""200 seeds on one core, beside JAX's vmap over a scan. Neither side's compile time counts."""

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

SEEDS, STEPS = 200, 50_000


def jax_learner(env: gym.Env, keep_log: bool) -> Callable:
    table, limit = env.unwrapped.P, env.spec.max_episode_steps or STEPS
    rows = jnp.array([[table[s][a] for a in sorted(table[s])] for s in sorted(table)])
    sums, rewards, ends = rows[..., 0].cumsum(-1), rows[..., 2], rows[..., 3] > 0
    successors, starts = rows[..., 1].astype(int), jnp.array(env.unwrapped.initial_state_distrib)

    def step(carry: tuple, draws: tuple) -> tuple:
        (q, s, t), ((explore, choice, chance), start) = carry, draws
        allowed = ((q[s] == q[s].max()) | (explore < EPSILON)).cumsum()
        a = jnp.argmax(allowed > choice * allowed[-1])
        k = jnp.argmax(sums[s, a] > chance)
        reward, following, ended = rewards[s, a, k], successors[s, a, k], ends[s, a, k]
        q = q.at[s, a].add(ALPHA * (reward + GAMMA * q[following].max() * ~ended - q[s, a]))
        done = ended | (t + 1 >= limit)
        log = (s, a, reward, following, ended) if keep_log else None
        return (q, jnp.where(done, start, following), jnp.where(done, 0, t + 1)), log

    def run(key: jax.Array) -> tuple:
        # Drawing ahead of the scan is faster than splitting a key on every step.
        for_steps, for_starts = jax.random.split(key)
        places = jnp.flatnonzero(
            starts, size=int(np.count_nonzero(env.unwrapped.initial_state_distrib))
        )
        first = places[(jax.random.uniform(for_starts, (STEPS,)) * len(places)).astype(int)]
        draws = jax.random.uniform(for_steps, (STEPS, 3)), first
        (q, *_), log = jax.lax.scan(step, (jnp.zeros(rewards.shape[:2]), first[-1], 0), draws)
        return q, log

    return jax.jit(jax.vmap(run))


def main() -> None:
    with one_core():
        keys = jax.random.split(jax.random.key(0), SEEDS)
        for name in ENVS:
            env, params = gym.make(name), {"alpha": ALPHA, "gamma": GAMMA, "epsilon": EPSILON}
            q, log = jax_learner(env, keep_log=True)(keys[:1])
            require_same_table(np.asarray(q[0]), np.transpose([column[0] for column in log]), env)
            theirs = partial(lambda run: run(keys)[0].block_until_ready(), jax_learner(env, False))
            how = {"seeds": SEEDS, "steps": STEPS, "jobs": 1, "use_mask": False, "progress": False}
            mine = partial(tabgym.compare, name, "q-learning", params, **how)
            seconds = median_seconds({"JAX": theirs, "tabgym": mine})
            rates = ", ".join(
                f"{who} {SEEDS * STEPS / s / 1e6:.1f}M steps/s" for who, s in seconds.items()
            )
            report(f"{name} ({rates})", seconds["JAX"] / seconds["tabgym"], 5)


if __name__ == "__main__":
    main()
