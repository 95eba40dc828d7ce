"""Both engines beside the loop that people usually write."""

import inspect
import subprocess
import sys
from functools import partial

import gymnasium as gym
from harness import (
    ALPHA,
    ENVS,
    EPSILON,
    GAMMA,
    median_seconds,
    one_core,
    ours,
    plain_loop,
    q_learner,
    report,
    require,
    require_same_rule,
    train,
)

import tabgym
from tabgym.agents import QLearning

PLAIN_STEPS, COMPILED_STEPS = 30_000, 15_000_000


def whole_process() -> None:
    command = f"-m tabgym train CliffWalking-v1 --episodes 500 --alpha {ALPHA} --json".split()
    env = gym.make("CliffWalking-v1")
    steps = tabgym.train(q_learner(env), env, 500, seed=0).steps
    script = (
        f"import gymnasium as gym, numpy as np\nALPHA, GAMMA, EPSILON = {ALPHA, GAMMA, EPSILON}\n"
        f"{inspect.getsource(plain_loop)}\nplain_loop(gym.make('CliffWalking-v1'), {steps})"
    )
    run = partial(subprocess.check_output, text=True)
    jobs = {
        "plain": partial(run, [sys.executable, "-c", script]),
        "ours": partial(run, [sys.executable, *command]),
    }
    require(f'"steps": {steps},' in jobs["ours"](), "the number of steps")
    plain, mine = median_seconds(jobs, 9).values()
    report(
        f"whole process, 500 cliff episodes ({mine:.2f} s, plain {plain:.2f} s)",
        mine / plain,
        2,
        True,
    )


def default_settings() -> None:
    """Default Q-learning has a step size that falls with the visits, and takes masks."""
    for name in ENVS:
        env = gym.make(name)
        jobs = {
            "plain": partial(plain_loop, env, PLAIN_STEPS),
            "constant": partial(ours, env, COMPILED_STEPS),
            "default": partial(train, QLearning, env, COMPILED_STEPS),
        }
        plain, constant, default = median_seconds(jobs, 7).values()
        rate = COMPILED_STEPS / default
        report(f"{name} by default ({rate / 1e6:.0f}M steps/s)", rate * plain / PLAIN_STEPS)
        report("the same, beside a constant step size with no masks", constant / default, 0.85)


def main() -> None:
    with one_core():
        for name in ENVS:
            require_same_rule(plain_loop, name)
            env, modelless = gym.make(name), gym.Wrapper(gym.make(name))
            jobs = {
                "plain": partial(plain_loop, env, PLAIN_STEPS),
                "compiled": partial(ours, env, COMPILED_STEPS),
                "wrapped": partial(plain_loop, modelless, PLAIN_STEPS),
                "python": partial(ours, modelless, PLAIN_STEPS, "auto"),
            }
            seconds = median_seconds(jobs, 7)
            plain, compiled = PLAIN_STEPS / seconds["plain"], COMPILED_STEPS / seconds["compiled"]
            report(
                f"{name} ({compiled / 1e6:.0f}M steps/s, plain {plain / 1e3:.0f}k)",
                compiled / plain,
                500,
            )
            report(
                f"{name} with no model: the Python engine",
                seconds["wrapped"] / seconds["python"],
                1.1,
            )
        default_settings()
        whole_process()


if __name__ == "__main__":
    main()
