"""The compiled engine beside a C loop of the same rule and generator, built with gcc -O3."""

import ctypes
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from harness import (
    ALPHA,
    ENVS,
    EPSILON,
    GAMMA,
    median_seconds,
    one_core,
    ours,
    q_learner,
    report,
    require,
)

import tabgym

STEPS = 10_000_000


def c_loop(library: ctypes.CDLL, env: gym.Env, mdp: tabgym.MDP) -> np.ndarray:
    states = [
        g.bit_generator.state["state"] for g in (q_learner(env).rng, np.random.default_rng(0))
    ]
    words = [
        word for state in states for key in ("state", "inc") for word in divmod(state[key], 2**64)
    ]
    q, outcomes = np.zeros(mdp.legal.shape), mdp.outcomes
    arguments = [
        q, mdp.n_actions, STEPS, env.spec.max_episode_steps or STEPS, np.array(words, np.uint64),
        mdp.first, mdp.running_sum, outcomes.next_state, outcomes.reward, outcomes.terminated,
        mdp.start.cumsum(), mdp.n_states, ALPHA, GAMMA, EPSILON,
    ]  # fmt: skip
    types = {int: ctypes.c_int64, float: ctypes.c_double, np.ndarray: lambda array: array.ctypes}
    library.train(*(types[type(argument)](argument) for argument in arguments))
    return q


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, one_core():
        source, built = Path(__file__).with_name("q_learning.c"), Path(folder, "q_learning.so")
        flags = ["-O3", "-ffp-contract=off", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, source, "-o", built], check=True)
        for name in ENVS:
            env = gym.make(name)
            in_c = partial(c_loop, ctypes.CDLL(built), env, tabgym.MDP.from_env(env))
            require(np.array_equal(in_c(), ours(env, STEPS)), f"the tables on {name}")
            seconds = median_seconds({"C": in_c, "tabgym": partial(ours, env, STEPS)})
            rates = ", ".join(f"{who} {STEPS / s / 1e6:.0f}M steps/s" for who, s in seconds.items())
            report(f"{name} ({rates})", seconds["C"] / seconds["tabgym"], 0.8)


if __name__ == "__main__":
    main()
