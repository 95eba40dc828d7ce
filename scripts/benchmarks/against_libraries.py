"""Compiled Q-learning beside table-rl and bettermdptools."""

import contextlib
import io
from functools import partial

import gymnasium as gym
import numpy as np
import table_rl
from bettermdptools.algorithms.rl import RL
from harness import (
    ALPHA,
    ENVS,
    EPSILON,
    GAMMA,
    Logged,
    median_seconds,
    one_core,
    ours,
    report,
    require_same_rule,
)

PEER_STEPS, OUR_STEPS = 20_000, 20_000_000
# About the length of an early episode. bettermdptools counts episodes, not steps.
EPISODE_STEPS = {"CliffWalking-v1": 25, "FrozenLake8x8-v1": 35, "Taxi-v4": 150}


def with_table_rl(env: gym.Env, steps: int) -> np.ndarray:
    np.random.seed(0)  # noqa: NPY002
    agent = table_rl.learners.QLearning(
        env.observation_space.n,
        env.action_space.n,
        table_rl.step_size_schedulers.ConstantStepSize(ALPHA),
        table_rl.explorers.ConstantEpsilonGreedy(EPSILON, env.action_space.n),
        GAMMA,
    )
    obs, _ = env.reset(seed=0)
    for _ in range(steps):
        obs, reward, terminated, truncated, _ = env.step(agent.act(obs, True))
        agent.observe(obs, reward, terminated, truncated, True)
        if terminated or truncated:
            obs, _ = env.reset()
    return agent.q


def with_bettermdptools(env: gym.Env, steps: int) -> np.ndarray:
    np.random.seed(0)  # noqa: NPY002
    rates = {
        "init_alpha": ALPHA,
        "min_alpha": ALPHA,
        "init_epsilon": EPSILON,
        "min_epsilon": EPSILON,
    }
    with contextlib.redirect_stderr(io.StringIO()):
        episodes = steps // EPISODE_STEPS[env.spec.id]
        return RL(env).q_learning(gamma=GAMMA, n_episodes=episodes, seed=0, **rates)[0]


def main() -> None:
    peers = {"table-rl": with_table_rl, "bettermdptools": with_bettermdptools}
    with one_core():
        for name in ENVS:
            env = gym.make(name)
            jobs = {peer: partial(learner, env, PEER_STEPS) for peer, learner in peers.items()}
            seconds = median_seconds(jobs | {"ours": partial(ours, env, OUR_STEPS)})
            for peer, learner in peers.items():
                require_same_rule(learner, name)
                learner(counted := Logged(env), PEER_STEPS)
                rate = len(counted.log) / seconds[peer]
                report(
                    f"{name}: {peer} ({rate / 1e3:.0f}k steps/s)",
                    OUR_STEPS / seconds["ours"] / rate,
                    1500,
                )


if __name__ == "__main__":
    main()
